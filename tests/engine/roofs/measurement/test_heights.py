from dataclasses import replace

import numpy as np
import pytest
import rasterio
import shapely
from mansard.engine.io.vector import geopackage
from mansard.engine.roofs.measurement.layers import remeasure
from mansard.engine.roofs.storage.schema import ROOF_LAYERS
from mansard.engine.synthetic.heights import render_surface
from pytest import approx
from roof_plans import CRS, at, house, lengths_by_role, measured, roof, street, value_at
from support import assert_clean


@pytest.fixture
def surface(tmp_path):
    def render(houses, pitches=(35,), **options):
        render_surface(tmp_path / "dsm.tif", houses, pitches, **options)
        return [tmp_path / "dsm.tif"]

    return render


@pytest.mark.parametrize("shift", [(0.3, 0), (-0.7, 0.7)])
def test_pitch_and_heights_despite_chimneys_trees_noise_and_a_shift(surface, shift):
    houses, pitches = street(16), np.linspace(15, 55, 16)
    layers = measured([roof(each.faces) for each in houses], surface(houses, pitches, shift=shift))
    true = np.concatenate([pitch * np.hypot(*each.slopes.T) for each, pitch in zip(houses, pitches, strict=True)])
    errors = np.nan_to_num(abs(layers["faces"].columns["pitch"] - true), nan=90)
    assert np.median(errors) < 0.3 and np.quantile(errors, 0.9) < 1
    buildings = layers["buildings"].columns
    assert buildings["eave_height_m"] == approx([each.height for each in houses], abs=0.5)
    assert buildings["shape"].tolist() == [each.kind.replace("l_shaped", "complex") for each in houses]


@pytest.mark.parametrize("kind", ["gabled", "hipped"])
def test_a_face_that_holds_several_planes_is_split(surface, kind):
    true, dsm = house(kind), surface([house(kind)])
    layers = measured([roof(house("flat").faces)], dsm)
    assert lengths_by_role(layers) == approx(lengths_by_role(measured([roof(true.faces)])), abs=1)
    assert layers["buildings"].row(0)["ridge_height_m"] == approx(4 + 4 * np.tan(np.radians(35)), abs=0.2)
    faces, edges = layers["faces"], layers["edges"]
    assert shapely.coverage_is_valid(faces.geometry) and len(faces.geometry) == len(true.faces)
    assert shapely.length(edges.geometry[edges.columns["kind"] == "outline"]).sum() == approx(48)
    assert len(measured([roof(house("flat").faces)], dsm, may_redraw=False)["faces"].geometry) == 1


def test_split_roofs_tile_their_outlines_and_stay_clear_of_their_neighbours(surface, tmp_path):
    houses = street(6)
    roofs = [roof([each.outline]) for each in houses]
    roofs += [roof([each.outline.convex_hull.buffer(1, quad_segs=1) - each.outline]) for each in houses]
    layers = measured(roofs, surface(houses, [35] * 6))
    geopackage.append(tmp_path / "roofs.gpkg", ROOF_LAYERS, layers, CRS)
    assert len(layers["faces"].geometry) > 20
    assert_clean(tmp_path / "roofs.gpkg")


def test_a_step_splits_a_flat_roof(surface):
    halves = [shapely.box(*at(west, 8).coords[0], *at(east, 0).coords[0]) for west, east in ((0, 10), (10, 16))]
    levels = [replace(house("flat"), faces=np.array([each]), height=z) for each, z in zip(halves, (6, 3), strict=True)]
    layers = measured([roof(house("flat").faces)], surface(levels, (0, 0)))
    assert sorted(layers["faces"].columns["area_m2"]) == approx([48, 80], abs=3)
    assert lengths_by_role(layers)["step"] == approx(8, abs=0.3)


def test_faces_on_one_plane_merge(surface):
    layers = measured([roof(house("hipped").faces)], surface([house("flat")]))
    building = layers["buildings"].row(0)
    assert (building["faces"], building["shape"], len(layers["corners"].geometry)) == (1, "flat", 4)
    assert layers["faces"].row(0)["aspect"] is None and building["sloped_area_m2"] == approx(128, 1e-2)


def test_a_building_at_ground_level_loses_its_confidence(surface):
    ghost = shapely.transform(house("gabled").faces, lambda points: points + (0, 13))
    layers = measured([roof(house("gabled").faces), roof(ghost)], surface([house("gabled")]))
    assert layers["buildings"].columns["confidence"].tolist() == [0.9, 0.09]
    assert np.isnan(layers["faces"].columns["pitch"]).tolist() == [False, False, True, True]


def test_a_face_without_points_stays_null(surface):
    (path,) = surface([house("gabled")])
    with rasterio.open(path, "r+") as dsm:
        heights = dsm.read(1)
        heights[dsm.index(*at(0, 3.7).coords[0])[0] :] = -9999
        dsm.write(heights, 1)
    layers = measured([roof(house("gabled").faces)], [path])
    assert layers["faces"].columns["pitch"] == approx([35, np.nan], abs=0.5, nan_ok=True)
    assert layers["faces"].columns["aspect_source"].tolist() == ["elevation", "imagery"]
    assert layers["buildings"].row(0)["sloped_area_m2"] is None


def test_measured_planes_follow_an_edit(surface):
    before = measured([roof(house("gabled").faces)], surface([house("gabled")]))
    faces = [shapely.Polygon([at(0, y), at(16, y), at(16, 4), at(0, 4)]) for y in (1, 8)]
    layers = remeasure(measured([roof(faces)]), before, CRS)
    assert value_at(layers, "faces", "pitch_source", at(8, 2)) == "elevation"
    rise = layers["faces"].columns["height_m"] - before["faces"].columns["height_m"]
    assert rise == approx([0.5 * np.tan(np.radians(35)), 0], abs=0.02)
    for name in "ridge_height_m", "ground_elevation_m":
        assert layers["buildings"].columns[name] == approx(before["buildings"].columns[name], abs=0.02)
