import random
import shutil
import sqlite3
from contextlib import closing

import geopandas
import numpy as np
import PIL.Image
import pyogrio
import pytest
import shapely
from mansard import InputError, vectorize_roofs
from mansard.engine.io.provenance import is_edited, read_provenance
from mansard.engine.io.vector.edits import Edit, LayerEdits, apply_edits
from support import CRS, assert_clean, f1, layer, run, shapes

PARTS = "buildings", "faces", "edges", "corners"


@pytest.fixture
def path(scene, tmp_path):
    return shutil.copyfile(scene.roofs, tmp_path / "roofs é屋.gpkg")


def rows(path, name):
    """By their fids, as SQLite holds them."""
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return {row["fid"]: dict(row) for row in database.execute(f"SELECT * FROM {name}")}


def put(path, name, values, **kinds):
    """Sets values by fid, and adds the fields of `kinds`."""
    apply_edits(path, {name: LayerEdits([Edit(fid, own) for fid, own in values.items()], added=kinds)})


def parts_of(path, name, number):
    return {fid: row for fid, row in rows(path, name).items() if row["building_id"] == number}


def verdicts_of(path):
    buildings = layer(path, "buildings")
    return buildings[buildings.review.notna()][["building_id", "review", "note", "geometry"]].values.tolist()


def test_the_same_run_again_changes_nothing(scene, path):
    result = vectorize_roofs(scene.raster, path, update=True)
    assert result.outcome() == f"{result.buildings} buildings replaced, 0 added, 0 removed and 0 kept."
    assert all(layer(path, name).equals(layer(scene.roofs, name)) for name in (*PARTS[1:], "coverage"))
    assert not is_edited(path) and list(path.parent.iterdir()) == [path]


def test_a_persons_work_stays_and_the_rest_is_replaced(scene, path):
    pitched = [row["building_id"] for row in rows(path, "buildings").values() if row["faces"] > 1]
    accepted, rejected, typed, corrected, noted, torn, *rest = pitched
    put(path, "buildings", {accepted: {"review": "accepted"}, rejected: {"review": "rejected"}}, review="TEXT")
    own = {"note": "Ærø's", "seen": "2020-05-01T12:30:00.000Z", "photo": b"\0\xff", "key": 617700169958293503}
    put(path, "buildings", {noted: own}, note="TEXT", seen="DATETIME", photo="BLOB", key="INTEGER")
    put(path, "faces", {min(parts_of(path, "faces", typed)): {"pitch": 35.0}})
    put(path, "edges", {min(parts_of(path, "edges", corrected)): {"role": "valley", "role_source": "user"}})
    panels = {fid: {"panels": fid} for fid in [*parts_of(path, "faces", torn), min(parts_of(path, "faces", noted))]}
    put(path, "faces", panels, panels="INTEGER")
    geopandas.GeoDataFrame({"name": ["plot"]}, geometry=[shapely.Point(1, 2)], crs=4326).to_file(path, layer="mine")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE layer_styles (fid INTEGER PRIMARY KEY, styleQML TEXT)")
        database.execute("INSERT INTO layer_styles VALUES (1, '<qgis/>')")
    before = shutil.copy(path, path.with_name("before.gpkg"))

    assert run("roofs", scene.raster, "-o", path, "--update", "--detail", "outline") == 0
    assert_clean(path)
    for number in accepted, rejected, typed, corrected, torn:
        assert all(parts_of(path, name, number) == parts_of(before, name, number) for name in PARTS)
    buildings = rows(path, "buildings")
    assert buildings.keys() == rows(before, "buildings").keys()
    assert all(row["building_id"] == fid for fid, row in buildings.items())
    assert sum(buildings[number]["faces"] for number in (noted, *rest)) < 1.2 * (len(rest) + 1)
    assert buildings[noted].items() >= own.items()
    assert [row["panels"] for row in parts_of(path, "faces", noted).values()] == [min(parts_of(before, "faces", noted))]
    assert all(rows(path, name) == rows(before, name) for name in ("mine", "layer_styles")) and is_edited(path)


def test_more_area_joins_a_file_that_was_reprojected_and_promoted(scene, tmp_path):
    west, south, east, north = scene.bounds
    vectorize_roofs(scene.raster, part := tmp_path / "part.gpkg", area=(west, south, west + 100, north), update=True)
    for name, _ in pyogrio.list_layers(part):
        layer(part, name).to_crs(4326).to_file(path := tmp_path / "roofs.gpkg", layer=name, promote_to_multi=True)
    before = layer(path, "buildings")
    vectorize_roofs(scene.raster, path, area=(west + 60, south, east, north), update=True)
    after = layer(path, "buildings")
    assert after.crs == 4326 and after.building_id.is_unique and f1(shapes(scene.roofs), shapes(path)) == 1
    assert f1(before.to_crs(CRS).geometry, shapes(path)[after.building_id.isin(before.building_id)]) == 1
    assert shapely.area(shapes(path, "coverage")).sum() == pytest.approx(192 * 96, rel=0.01)


def test_footprints_fill_only_the_attributes_that_are_null(scene, tmp_path, path):
    first, second, noted = shapes(path)[:3]
    put(path, "buildings", {1: {"Owner": "typed"}, 3: {"Owner": "not in the cadastre"}}, Owner="TEXT")
    cadastre = geopandas.GeoDataFrame({"owner": ["a", "b"], "floors": [1, 2]}, geometry=[first, second], crs=CRS)
    cadastre.to_file(tmp_path / "cadastre.gpkg")
    result = vectorize_roofs(scene.raster, path, footprints=tmp_path / "cadastre.gpkg", update=True)
    found = [(row["Owner"], row["floors"]) for row in rows(path, "buildings").values()]
    assert found == [("typed", 1), ("b", 2), ("not in the cadastre", None)]
    assert shapes(path)[2] == noted and result.merged.held_for_values == 1
    assert_clean(path)


def test_a_roof_that_was_reshaped_with_other_tools_stays(scene, path):
    smaller = shapes(path)[0].buffer(-1, join_style="mitre")
    apply_edits(path, {"buildings": LayerEdits([Edit(1, {}, smaller)])})
    vectorize_roofs(scene.raster, path, area=smaller.buffer(20), update=True)
    assert shapes(path)[0].symmetric_difference(smaller).area < 0.1 and len(shapes(path)) == len(shapes(scene.roofs))
    assert_clean(path)


def test_random_notes_verdicts_and_updates_never_lose_a_value(scene, path):
    chance, written = random.Random(0), {name: set() for name in PARTS}
    put(path, "buildings", {}, review="TEXT")
    for name in PARTS:
        put(path, name, {}, note="TEXT")
    merged = shapely.get_parts(shapely.union_all(shapely.buffer(scene.outlines, 6)).buffer(-6))
    geopandas.GeoSeries(merged, crs=CRS).to_file(blocks := path.with_name("blocks.gpkg"))
    runs = [{"detail": "fine"}, {"detail": "outline"}, {"footprints": blocks}, {"bands": [1]}]
    for step, options in enumerate(chance.sample(runs, len(runs))):
        for name in PARTS:
            empty = [fid for fid, row in rows(path, name).items() if not row["note"]]
            notes = {fid: {"note": f"{step}.{fid}"} for fid in chance.sample(empty, min(len(empty), 2))}
            put(path, name, notes)
            written[name] |= {each["note"] for each in notes.values()}
        verdict = {"review": chance.choice(["accepted", "rejected"])}
        put(path, "buildings", {chance.choice(list(rows(path, "buildings"))): verdict})
        verdicts = verdicts_of(path)
        vectorize_roofs(scene.raster, path, update=True, **options)
        assert str(verdicts_of(path)) == str(verdicts)
        assert all(written[name] <= {row["note"] for row in rows(path, name).values()} for name in PARTS)
        assert_clean(path)


def test_a_file_of_0_3_0_updates_with_nothing_lost(data, tmp_path):
    folder = data / "stored" / "0.3.0"
    path = shutil.copyfile(folder / "roofs.gpkg", tmp_path / "roofs.gpkg")
    put(path, "faces", {1: {"pitch": "steep"}}, pitch="TEXT")
    verdicts, noted = verdicts_of(path), layer(path, "faces").query("note == 'tiles'")
    result = vectorize_roofs(folder / "ortho.tif", path, update=True)
    faces = layer(path, "faces")
    assert str(verdicts_of(path)) == str(verdicts)
    assert noted.intersects(faces.query("note == 'tiles'").union_all().buffer(-0.01)).all()
    assert result.merged.replaced > 5 and faces.face_id.is_unique and faces.user_pitch[0] == "steep"
    assert read_provenance(path)["imagery"] == "ortho.tif"
    assert_clean(path)


def test_a_picture_with_no_crs_updates_from_no_roof_and_back(scene, tmp_path):
    lawn = np.full((3, 170, 170), [[[70]], [[100]], [[60]]], np.uint8)
    for pixels, count in (lawn, 0), (scene.pixels[:, :170, :170], 1), (lawn, 0):
        PIL.Image.fromarray(pixels.transpose(1, 2, 0)).save(tmp_path / "a.png")
        vectorize_roofs(tmp_path / "a.png", path := tmp_path / "roofs.gpkg", pixel_size=0.2, update=True)
        assert len(rows(path, "buildings")) == count and bool(rows(path, "edges")) == bool(count)
    with pytest.raises(InputError, match=r"Only one of roofs\.gpkg and the imagery has a CRS"):
        vectorize_roofs(scene.raster, path, update=True)


def test_a_cancelled_or_refused_update_leaves_the_file(scene, path):
    def cancel(progress):
        if progress.share_done > 0:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vectorize_roofs(scene.raster, path, detail="outline", update=True, report=cancel)
    with pytest.raises(InputError, match="Choose one of"):
        vectorize_roofs(scene.raster, path, update=True, overwrite=True)
    with path.open("rb"), pytest.raises(InputError, match="is open in"):
        vectorize_roofs(scene.raster, path, update=True)
    assert path.read_bytes() == scene.roofs.read_bytes()
    layer(path, "buildings").to_file(alone := path.with_name("alone.gpkg"), layer="buildings")
    with pytest.raises(InputError, match="lacks the layer faces"):
        vectorize_roofs(scene.raster, alone, update=True)
