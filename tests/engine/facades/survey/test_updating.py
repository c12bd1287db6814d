import shutil

import geopandas
import pyogrio
import pytest
import shapely
from mansard import InputError, export_windows, extract_windows
from street import beside
from support import layer, run
from surveys import edit, quads_at, rows, wkb_blob

EASTS = (-5, -3, -1, 1, 3)


@pytest.fixture
def path(model, houses, tmp_path):
    for number in range(3):
        model.save(tmp_path / "photos" / f"{number}.jpg", quads_at(EASTS, 15), 0)
    extract_windows(tmp_path / "photos", path := tmp_path / "photos" / "s.gpkg", footprints=houses)
    return path


def update(path, **options):
    return extract_windows(path.parent, path, update=True, **options)


def test_a_late_photo_is_added_and_nothing_else_is_read_or_changed(model, houses, path, capsys):
    edit(path, "UPDATE windows SET condition = 'damaged' WHERE fid = 1; UPDATE buildings SET grade = 'heavy'")
    edit(path, "CREATE TABLE visits (day TEXT); INSERT INTO visits VALUES ('Monday')")
    before = rows(path, "SELECT * FROM windows")
    model.save(path.parent / "0 late.jpg", quads_at([0], 15), 0, heading=180)
    assert run("windows", path.parent / "0 late.jpg", "-o", path, "--update", "--footprints", houses) == 0
    assert "Added 1 photo. 16 windows in 4 photos." in capsys.readouterr().err and not update(path).added
    assert model.read == 4 and rows(path, "SELECT * FROM windows")[:-1] == before
    assert rows(path, "SELECT photo_id FROM photos WHERE path = '0 late.jpg'") == [(4,)] and rows(
        path, "SELECT * FROM visits"
    )
    expected = [("near", "heavy", 3, 1), ("far", "heavy", 0, 0), ("across", "heavy", 1, 0)]
    assert rows(path, "SELECT name, grade, photos, damaged FROM buildings") == expected
    assert sorted(each.name for each in path.parent.iterdir() if each.suffix != ".jpg") == ["s.gpkg"]


def test_a_new_model_replaces_only_what_nobody_has_touched(model, path):
    edit(
        path,
        """ALTER TABLE windows ADD COLUMN scan BLOB; UPDATE windows SET scan = X'00ff' WHERE fid IN (2, 4);
        UPDATE windows SET condition = 'missing' WHERE fid = 1; DELETE FROM windows WHERE fid = 6;
        UPDATE photos SET reviewed = 1 WHERE photo_id = 3""",
    )
    before = dict(rows(path, "SELECT fid, geom FROM windows"))
    model.name, model.quads = "second", dict.fromkeys(model.quads, quads_at([-4.9, -2.9, -0.9, 5], 15))
    for _ in range(2):
        update(path)
        after = dict(rows(path, "SELECT fid, geom FROM windows"))
        assert set(after) == {1, 2, 3, 4, 7, 8, 11, 12, 13, 14, 15, 16}
        assert {fid for fid in after if after[fid] != before.get(fid)} == {2, 3, 7, 8, 16}
        assert rows(path, "SELECT fid FROM windows WHERE scan = X'00ff'") == [(2,), (4,)]
        model.name = "third"


def test_a_place_and_an_aim_outlast_an_update_and_keep_the_walls_columns(model, path):
    edit(path, "ALTER TABLE facades ADD COLUMN material TEXT; UPDATE facades SET material = 'brick' WHERE photo_id < 3")
    edit(path, "UPDATE photos SET heading = 180 WHERE photo_id = 1")
    edit(path, f"UPDATE photos SET geom = {wkb_blob(shapely.Point(beside(300, 0)))} WHERE photo_id > 1")
    model.name = "second"
    update(path)
    walls = rows(path, "SELECT photo_id, name, material, distance_m IS NULL FROM facades")
    assert walls == [(1, "across", "brick", 0), (2, "near", "brick", 1)]
    assert rows(path, "SELECT name FROM buildings WHERE photos") == [("across",)]


def test_moved_photos_are_found_again_and_another_picture_is_refused(model, path):
    edit(path, "UPDATE windows SET condition = 'intact'")
    (path.parent / "day 1").mkdir()
    (path.parent / "0.jpg").rename(path.parent / "day 1" / "front.jpg")
    assert not update(path).added and rows(path, "SELECT path, intact FROM photos")[0] == ("day 1/front.jpg", 5)
    before = path.read_bytes()
    model.save(path.parent / "1.jpg", quads_at([0], 15), 0)
    with pytest.raises(InputError, match="not the picture that is photo 2"):
        update(path)
    assert path.read_bytes() == before


def test_overwriting_keeps_a_file_that_was_edited(path):
    assert "kept" not in extract_windows(path.parent, path, overwrite=True).outcome()
    edit(path, "UPDATE windows SET condition = 'intact'")
    update(path)
    assert "s.backup-1.gpkg" in extract_windows(path.parent, path, overwrite=True).outcome()
    assert layer(path.with_stem("s.backup-1"), "photos").intact.sum() == 15


def rewritten(path, change):
    """As ogr2ogr would, layer by layer."""
    for name, _ in pyogrio.list_layers(path):
        change(name, layer(path, name)).to_file(path.with_stem("new"), layer=name, promote_to_multi=True)
    return path.with_stem("new")


def test_a_survey_that_is_reprojected_promoted_and_lacks_fields_is_taken_up(model, path):
    def change(name, table):
        table = table.drop(columns=["storeys", "confidence", "note", "taken"], errors="ignore")
        return table.assign(condition=" Damaged") if name == "windows" else table.to_crs(3857)

    export_windows(new := rewritten(path, change), table := path.with_suffix(".csv"))
    assert geopandas.pd.read_csv(table)[["latitude", "damaged"]].round(3).to_numpy().tolist() == [[55.698, 5]] * 3
    model.save(path.parent / "late.jpg", quads_at([0], 15), 0, heading=180)
    update(new)
    photos, buildings = layer(new, "photos"), layer(new, "buildings")
    assert photos.crs == 3857 and photos.distance(photos.geometry[0]).max() < 0.01
    assert buildings.damaged.tolist() == [5, 0, 0] and buildings.windows.tolist() == [5, 0, 1]


def test_a_building_that_is_split_or_deleted_is_taken_up(path):
    def change(name, table):
        if name != "buildings":
            return table
        west, south, east, north = table.geometry[0].bounds
        halves = [
            shapely.box(west, south, middle := west + 0.6 * (east - west), north),
            shapely.box(middle, south, east, north),
        ]
        return table.iloc[[0, 0]].set_geometry(halves, crs=4326).assign(grade="3")

    update(new := rewritten(path, change))
    assert rows(new, "SELECT building_id, grade, windows FROM buildings") == [(1, "heavy", 3), (2, "heavy", 2)]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("INSERT INTO photos (photo_id, path) VALUES (2, 'day 2.jpg')", "appended"),
        ("UPDATE windows SET condition = 'broken' WHERE fid = 3", "'broken' .fid 3"),
        ("UPDATE buildings SET grade = 'bad'", "no damage, slight"),
        (f"UPDATE photos SET geom = {wkb_blob(shapely.Point(1468860, 7498000))}", "not on Earth"),
        (f"UPDATE windows SET geom = {wkb_blob(shapely.box(6e6, 6e6, 7e6, 7e6))}", "must not be reprojected"),
        ("ALTER TABLE photos RENAME COLUMN path TO file", "lacks the field path"),
    ],
)
def test_what_cannot_be_taken_up_is_refused_with_the_cause(path, script, cause):
    edit(path, script)
    with pytest.raises(InputError, match=cause):
        export_windows(path, path.with_suffix(".csv"))


def test_a_survey_of_0_3_0_gains_buildings_and_loses_nothing(data, tmp_path):
    folder = shutil.copytree(data / "stored" / "0.3.0" / "photos", tmp_path / "p", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    edit(path := folder / "survey.gpkg", "ALTER TABLE photos ADD COLUMN Model TEXT; UPDATE photos SET Model = 'Pixel'")
    query = "SELECT fid, geom, condition, source FROM windows WHERE condition != 'unassessed'"
    before, place = rows(path, query), layer(path, "photos").geometry[0]
    house = shapely.box(-0.0006, -0.0006, -0.0003, 0.0003)
    geopandas.GeoDataFrame(
        {"address": ["Mill 1"]}, geometry=[shapely.affinity.translate(house, place.x, place.y)], crs=4326
    ).to_file(tmp_path / "f.gpkg")
    assert not update(path, footprints=tmp_path / "f.gpkg").added
    assert rows(path, query) == before and rows(path, "SELECT user_Model, heading FROM photos") == [("Pixel", 250)]
    assert rows(path, "SELECT address, intact, damaged FROM buildings") == [("Mill 1", 2, 2)]
    # The unassessed windows are the new model's to find again, and it may add none.
    assert set(photo_ids := layer(path, "windows").photo_id) == {1} and len(before) < len(photo_ids) <= 7
