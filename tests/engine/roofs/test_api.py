import json
import shutil
import sqlite3
from contextlib import closing

import geopandas
import numpy as np
import pyogrio
import pyproj
import pytest
import rasterio.shutil
import shapely
from mansard import InputError, vectorize_roofs
from mansard.engine.io.provenance import read_options, read_provenance, version
from mansard.engine.io.vector import geopackage
from mansard.engine.io.vector.table import Table
from mansard.engine.roofs.progress import Progress
from support import CRS, assert_clean, f1, layer, shapes


@pytest.fixture
def output(tmp_path):
    return tmp_path / "roofs é屋.gpkg"


def test_a_rendered_scene_gives_its_roofs(scene):
    assert_clean(scene.roofs)
    assert f1(scene.outlines, shapes(scene.roofs)) > 0.9
    assert f1([face for house in scene.houses for face in house.faces], shapes(scene.roofs, "faces")) > 0.85
    buildings = layer(scene.roofs, "buildings")
    assert buildings.crs == CRS and list(buildings)[:5] == ["building_id", "confidence", "area_m2", "faces", "source"]
    assert buildings.area_m2.to_numpy() == pytest.approx(buildings.area / 0.9996**2, abs=0.02)
    assert layer(scene.roofs, "coverage").union_all().area == pytest.approx(192 * 96, rel=0.01)


def test_detail_outline_leaves_ridges_out(scene, output):
    vectorize_roofs(scene.raster, output, detail="outline")
    assert f1(scene.outlines, shapes(output)) > 0.9
    assert len(shapes(output, "faces")) == len(shapes(output))


def test_adjoining_areas_share_no_building_and_cut_none(scene, tmp_path):
    west, south, east, north = scene.bounds
    middle = scene.outlines[4].centroid.x + 3
    vectorize_roofs(scene.raster, tmp_path / "a.gpkg", area=(west, south, middle, north))
    geopandas.GeoSeries([shapely.box(middle, south, east, north)], crs=CRS).to_crs(4326).to_file(
        tmp_path / "east.geojson"
    )
    vectorize_roofs(scene.raster, tmp_path / "b.gpkg", area=tmp_path / "east.geojson")
    assert f1(shapes(scene.roofs), [*shapes(tmp_path / "a.gpkg"), *shapes(tmp_path / "b.gpkg")]) == 1


def test_footprints_say_which_buildings_exist_and_keep_their_attributes(scene, tmp_path, output):
    leaning = [shapely.affinity.translate(outline, 0.6, -0.5) for outline in scene.outlines[:4]]
    west, south, east, north = leaning[3].bounds
    bow_tie = shapely.Polygon([(west, south), (east, south), (east, north + 1), (east + 1, north), (west, north)])
    frame = geopandas.GeoDataFrame(
        {
            "name": ["Ærø", "=1+1", None, "d", "e"],
            "Source": list("vwxyz"),
            "floors": [1, None, 3, 4, 5],
            "fid": [9] * 5,
        },
        geometry=[
            shapely.force_3d(leaning[0]),
            shapely.MultiPolygon([leaning[1]]),
            leaning[2],
            bow_tie,
            shapely.Polygon(),
        ],
        crs=CRS,
    )
    frame.astype({"floors": "Int64"}).to_crs(4326).to_file(tmp_path / "cadastre.gpkg", layer="plots", FID="row")
    result = vectorize_roofs(scene.raster, output, footprints=f"{tmp_path}/cadastre.gpkg:plots")
    assert_clean(output)
    buildings = layer(output, "buildings").set_index("footprint_Source")
    assert list(buildings.index) == list("vwxy") and result.buildings == 4
    assert list(buildings.name[:2]) == ["Ærø", "=1+1"] and buildings.floors.isna().tolist() == [
        False,
        True,
        False,
        False,
    ]
    info = pyogrio.read_info(output, layer="buildings")
    assert dict(zip(info["fields"], info["dtypes"], strict=True))["floors"] == "int64"
    for roof, true in zip(buildings.geometry[:3], scene.outlines, strict=False):
        assert roof.centroid.distance(true.centroid) < 0.3


def test_footprints_that_are_all_5_m_off_land_on_their_buildings(scene, tmp_path, output):
    geopandas.GeoSeries(scene.outlines[:6], crs=CRS).translate(-3, 4).to_file(tmp_path / "off.gpkg")
    result = vectorize_roofs(scene.raster, output, footprints=tmp_path / "off.gpkg")
    assert result.shift_m == pytest.approx((3, -4), abs=0.4) and "m south-east" in result.outcome()
    assert f1(scene.outlines[:6], shapes(output)) == 1


def test_rejected_buildings_do_not_come_back_as_footprints(scene, tmp_path, output):
    buildings = layer(earlier := shutil.copy(scene.roofs, tmp_path), "buildings")
    buildings.assign(review=np.where(buildings.index < 2, None, "rejected")).to_file(earlier, layer="buildings")
    result = vectorize_roofs(scene.raster, output, footprints=earlier)
    assert f1(buildings.geometry[:2], shapes(output)) == 1 and not result.footprints_skipped


def test_long_ids_and_time_zones_of_footprints_are_kept_exactly(scene, tmp_path, output):
    values = [{"id64": 617700169958293503, "seen": "2020-05-01T12:30:00+02:00", "built": "1930-01-02"}, {}]
    features = [
        {"type": "Feature", "properties": v, "geometry": shape.__geo_interface__}
        for v, shape in zip(values, scene.outlines, strict=False)
    ]
    crs = {"type": "name", "properties": {"name": CRS}}
    (tmp_path / "own.geojson").write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    vectorize_roofs(scene.raster, output, footprints=tmp_path / "own.geojson")
    with closing(sqlite3.connect(output)) as database:
        assert database.execute("SELECT id64, seen, built FROM buildings").fetchall() == [
            tuple(values[0].values()),
            (None,) * 3,
        ]


def test_ground_without_buildings_gives_empty_layers(scene, tmp_path, output):
    vectorize_roofs(
        scene.save(tmp_path / "lawn.tif", np.full((3, 200, 200), [[[70]], [[100]], [[60]]], np.uint8)), output
    )
    counts = {name: pyogrio.read_info(output, layer=name)["features"] for name, _ in pyogrio.list_layers(output)}
    assert counts == {"buildings": 0, "faces": 0, "edges": 0, "corners": 0, "coverage": 1}


def test_overwriting_keeps_an_edited_file_and_says_so(scene, output):
    shutil.copy(scene.roofs, output)
    corner = (*scene.bounds[:2], scene.bounds[0] + 20, scene.bounds[1] + 20)
    assert "kept" not in vectorize_roofs(scene.raster, output, area=corner, overwrite=True).outcome()
    with closing(sqlite3.connect(output)) as database:
        database.execute("ALTER TABLE faces ADD note TEXT")
    edited, backup = output.read_bytes(), output.with_suffix(".backup-1.gpkg")
    assert backup.name in vectorize_roofs(scene.raster, output, area=corner, overwrite=True).outcome()
    assert backup.read_bytes() == edited and set(output.parent.iterdir()) == {output, backup}


def test_the_output_says_what_made_it(scene):
    made = read_provenance(scene.roofs)
    assert made["imagery"] == "scene.tif" and "Bundled roofs" in made["model"] and made["version"] == version()
    assert read_options(scene.roofs)["rasters"]["paths"] == ["scene.tif"]


def test_a_cancelled_job_leaves_the_old_output(scene, output):
    def cancel(progress):
        if progress.share_done > 0:
            raise KeyboardInterrupt

    output.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        vectorize_roofs(scene.raster, output, overwrite=True, report=cancel)
    assert output.read_text() == "old" and list(output.parent.glob("[!.]*")) == [output]


@pytest.mark.parametrize("room", [200, 60_000])
def test_a_full_disk_leaves_the_old_output(scene, output, room, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    resource = pytest.importorskip("resource")
    output.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot be written.*disk full"):
            vectorize_roofs(scene.raster, output, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert output.read_text() == "old"
    assert vectorize_roofs(scene.raster, output, overwrite=True).buildings == len(shapes(scene.roofs))


def test_an_empty_layer_that_a_full_disk_has_swallowed_is_a_failure(output, monkeypatch):
    def write_all_but_the_last(path, *arguments, layer, **options):
        if layer != "b":
            write(path, *arguments, layer=layer, **options)

    write = pyogrio.raw.write
    monkeypatch.setattr(pyogrio.raw, "write", write_all_but_the_last)
    schema, tables = dict.fromkeys("ab", ("Point", {})), dict.fromkeys("ab", Table(np.empty(0, object)))
    with pytest.raises(OSError, match="its layers"):
        geopackage.append(output, schema, tables, pyproj.CRS(CRS))


def test_a_small_gap_in_a_large_area_is_mentioned():
    assert "Under 1% of the area has no imagery" in Progress(100, 0.3, (1,), "cpu", 1, "", read_km2=99.9).outcome()
    assert Progress(100, 0.3, (1,), "cpu", 1, "", read_km2=100 - 1e-6).outcome() == "0 buildings."


def test_imagery_inside_the_output_is_not_replaced(scene, tmp_path):
    rasterio.shutil.copy(scene.save(tmp_path / "a.tif", scene.pixels[:, :64, :64]), both := tmp_path / "b.gpkg", "GPKG")
    rasterio.shutil.copy(both, tmp_path / "view.vrt", driver="VRT")
    for raster in both, f"GPKG:{both}:b", tmp_path / "view.vrt":
        with pytest.raises(InputError, match="also an input"):
            vectorize_roofs(raster, both, overwrite=True)


@pytest.mark.parametrize(
    ("raster", "name"), [(None, "a;b.gpkg"), (None, "a!b.gpkg"), (None, "caf\udce9.gpkg"), ("caf\udce9.tif", "a.gpkg")]
)
def test_a_path_that_gdal_would_misread_is_refused(scene, tmp_path, raster, name):
    with pytest.raises(InputError, match="The path"):
        vectorize_roofs(raster or scene.raster, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_vast_and_intricate_footprint_is_a_building(scene, tmp_path, output):
    west, south, _, north = scene.bounds
    teeth = [shapely.box(x, south, x + 2, north - 5 - x % 7) for x in west + 96 + np.arange(-9000, 9000, 4)]
    comb = shapely.union_all([*teeth, shapely.box(west - 8904, south, west + 9096, south + 60)])
    geopandas.GeoSeries([comb], crs=CRS).to_file(tmp_path / "comb.gpkg")
    assert vectorize_roofs(scene.raster, output, footprints=tmp_path / "comb.gpkg").buildings == 1
    assert_clean(output)


def test_an_output_is_not_replaced_unasked_or_while_open_or_if_it_is_an_input(scene, output):
    shutil.copy(scene.roofs, output)
    with pytest.raises(InputError, match="--overwrite"):
        vectorize_roofs(scene.raster, output)
    with pytest.raises(InputError, match="also an input"):
        vectorize_roofs(scene.raster, output, footprints=f"{output}:buildings", overwrite=True)
    with output.open("rb"), pytest.raises(InputError, match="is open in"):
        vectorize_roofs(scene.raster, output, overwrite=True)
    output.with_suffix(".gpkg-wal").touch()
    with pytest.raises(InputError, match="open elsewhere"):
        vectorize_roofs(scene.raster, output, overwrite=True)
    assert output.read_bytes() == scene.roofs.read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"area": (0, 0, 10, 10)}, "outside the imagery"),
        ({"area": (10, 0, 0, 10)}, "west below east"),
        ({"footprints": "{roofs}:nope"}, "no layer 'nope'"),
        ({"footprints": "{roofs}:corners"}, "No footprint"),
        ({"footprints": "absent.shp"}, "no file absent.shp"),
        ({"detail": "finest"}, "no detail"),
        ({"bands": [1, 2, 7]}, "from 1 to 3"),
        ({"crs": "UTM"}, "not a known CRS"),
        ({"crs": "EPSG:4978"}, "not the CRS of a map"),
        ({"pixel_size": 0.3}, "is given a CRS"),
        ({"pixel_size": 0}, "metres of a pixel"),
        ({"model": "."}, "not a model"),
    ],
)
def test_bad_options_are_refused(scene, output, options, cause):
    options = {
        name: value.format(roofs=scene.roofs) if isinstance(value, str) else value for name, value in options.items()
    }
    with pytest.raises(InputError, match=cause):
        vectorize_roofs(scene.raster, output, **options)
    assert not list(output.parent.iterdir())
