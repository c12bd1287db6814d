import tracemalloc

import laspy
import numpy as np
import pyproj
import pytest
import rasterio
import shapely
from affine import Affine
from mansard import InputError
from mansard.engine.frames import move_points
from mansard.engine.io.elevation import cloud
from mansard.engine.io.elevation.source import open_elevation
from mansard.engine.synthetic.heights import GROUND_M, heights_at
from pytest import approx
from roof_plans import CRS, MAP_FROM_GROUND, at, house, measured, roof

HOUSE, FOOT = house("gabled"), 0.3048
IN_FEET = "+proj=tmerc +lat_0=55 +lon_0=1 +datum=WGS84 +units=ft"


def between(source, target, points):
    return np.column_stack(pyproj.Transformer.from_crs(source, target, always_xy=True).transform(*points.T))


def write_surface(path, crs=CRS, unit=1.0, tagged=True, label=None, dtype="float32", scale=1.0, cells=120):
    corners = between(CRS, crs, shapely.get_coordinates([at(-12, -16), at(28, 24)]))
    transform = Affine.translation(*corners[0]) @ Affine.scale(*(corners[1] - corners[0]) / cells)
    places = move_points(transform, np.mgrid[:cells, :cells][::-1].reshape(2, -1).T + 0.5)
    heights = (heights_at([HOUSE], [35], between(crs, CRS, places)) / unit / scale).reshape(cells, cells)
    heights[::7, ::5] = 0
    with rasterio.open(path, "w", "GTiff", cells, cells, 1, crs if tagged else None, transform, dtype, 0) as file:
        file.write(heights, 1)
        file.units, file.scales = [label], [scale]
    return path


def write_cloud(path, crs=CRS, unit=1.0, west=-12, east=28, count=8000, version="1.4", keys=()):
    rng = np.random.default_rng(0)
    places = move_points(MAP_FROM_GROUND, rng.uniform((west, -16), (east, 24), (count, 2)))
    header = laspy.LasHeader(version=version, point_format=6 if version == "1.4" else 1)
    header.add_crs(pyproj.CRS(crs))
    for key, value in keys:
        (directory,) = header.vlrs.get("GeoKeyDirectoryVlr")
        directory.geo_keys.append(laspy.vlrs.known.GeoKeyEntryStruct(key, 0, 1, value))
        directory.geo_keys_header.number_of_keys += 1
    own, is_tree = between(CRS, crs, places), rng.random(count) < 0.6
    header.offsets = *own[0], 0
    points = laspy.LasData(header)
    points.x, points.y, points.z = *own.T, (heights_at([HOUSE], [35], places) + 5 * is_tree) / unit
    points.classification = np.where(is_tree, 5, 1)
    points.write(path)
    return path


def assert_measured(*paths):
    layers = measured([roof(HOUSE.faces)], paths)
    building, faces = layers["buildings"].row(0), layers["faces"].columns
    assert faces["pitch"] == approx([35, 35], abs=0.3)
    assert (faces["aspect"] + 90) % 360 == approx([90, 270], abs=0.3)
    assert (building["eave_height_m"], building["ground_elevation_m"]) == approx((4, GROUND_M), abs=0.1)


@pytest.mark.parametrize(
    "options",
    [
        {"crs": "EPSG:4326"},
        {"crs": "EPSG:3857"},
        {"crs": "EPSG:32632"},
        {"crs": IN_FEET, "unit": FOOT},
        {"crs": IN_FEET, "label": "metre"},
        {"unit": FOOT, "label": "ft"},
        {"crs": "EPSG:32631+8228", "unit": FOOT},
        {"dtype": "int16", "scale": 0.01},
        {"tagged": False},
        {"cells": 800},
    ],
    ids=str,
)
def test_a_surface_model_in_any_crs_and_unit(tmp_path, options):
    assert_measured(write_surface(tmp_path / "dsm.tif", **options))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.LAZ", {}),
        ("a.las", {"crs": IN_FEET, "unit": FOOT}),
        ("a.las", {"crs": "EPSG:32632+8228", "unit": FOOT}),
        ("a.las", {"version": "1.2", "unit": FOOT, "keys": [(4099, 9002)]}),
        ("a.las", {"version": "1.2", "unit": FOOT, "keys": [(4096, 8228)]}),
    ],
    ids=str,
)
def test_a_point_cloud_in_any_crs_and_unit_without_its_vegetation(tmp_path, name, options):
    assert_measured(write_cloud(tmp_path / name, **options))


def test_a_folder_of_tiles_that_part_a_roof(tmp_path):
    write_cloud(tmp_path / "west.laz", east=8)
    write_cloud(tmp_path / "east.laz", west=8, crs="EPSG:32632")
    assert_measured(tmp_path)


def test_a_file_that_lies_elsewhere_is_refused_until_its_crs_is_named(tmp_path):
    path = write_surface(tmp_path / "dsm.tif", "EPSG:32632", FOOT, tagged=False)
    with pytest.raises(InputError, match="has no CRS"):
        assert_measured(path)
    assert_measured(f"{path}|crs=EPSG:32632+8228")


@pytest.mark.parametrize("name", ["cut.las", "cut.laz"])
@pytest.mark.parametrize("kept", [0, 100, -3000])
def test_a_cloud_that_is_cut_short_is_refused_at_once(tmp_path, name, kept):
    path = write_cloud(tmp_path / name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="cut short"), open_elevation([path], CRS, at(0, 0)):
        pass


def test_what_holds_no_heights_is_refused(tmp_path, scene):
    for path, cause in (scene.raster, "a picture"), (tmp_path, "holds no"), (tmp_path / "none.laz", "no file"):
        with pytest.raises(InputError, match=cause):
            assert_measured(path)


def test_memory_does_not_grow_with_the_cloud(tmp_path, monkeypatch):
    monkeypatch.setattr(cloud, "CHUNK", 20_000)
    peaks = []
    for count in 200_000, 800_000:
        path = write_cloud(tmp_path / f"{count}.las", count=count)
        tracemalloc.start()
        assert_measured(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
