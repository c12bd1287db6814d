import csv
import json
import shutil

import numpy as np
import PIL.Image
import pytest
from mansard import export_windows, extract_windows
from mansard.engine.facades.survey.buildings import address_of
from mansard.engine.io.photos.camera import Camera
from street import HERE, beside, save_footprints, tags
from support import layer, run
from surveys import edit, quads_at, rows

NEAR, FAR = (-4, -1, 2), (14, 18, 22)


def counts(path):
    """By address: photos, windows, intact, damaged, missing and unassessed, as an export works them out."""
    export_windows(path, table := path.with_suffix(".csv"), by="building", overwrite=True)
    with table.open(encoding="utf-8-sig") as file:
        names = "photos", "windows", "intact", "damaged", "missing", "unassessed"
        return {row["address"]: tuple(int(row[name]) for name in names) for row in csv.DictReader(file)}


def test_each_window_counts_for_the_house_that_its_ray_meets(model, houses, tmp_path):
    model.save(tmp_path / "a.jpg", np.concatenate([quads_at(NEAR, 15), quads_at(FAR, 40), quads_at([-8.5], 15)]), 0)
    model.save(tmp_path / "rubble.jpg", quads_at([], 15), 0, heading=180)
    extract_windows(tmp_path, path := tmp_path / "s.gpkg", footprints=houses)
    assert counts(path) == {"near": (1, 3, 0, 0, 0, 3), "far": (1, 3, 0, 0, 0, 3), "across": (1, 0, 0, 0, 0, 0)}
    assert rows(path, "SELECT photo_id, name FROM facades") == [(1, "near"), (1, "far"), (2, "across")]
    edit(path, "UPDATE windows SET assigned_building = 1 WHERE building_id = 2")
    assert counts(path)["near"][1] == 6 and counts(path)["far"][:2] == (0, 0)
    edit(path, "UPDATE windows SET assigned_building = NULL; UPDATE photos SET assigned_building = 2")
    assert counts(path)["far"][:2] == (2, 7) and counts(path)["near"][:2] == counts(path)["across"][:2] == (0, 0)


def test_a_wall_in_several_photos_counts_once_with_the_damage_of_any(model, houses, tmp_path):
    model.save(tmp_path / "a.jpg", quads_at(NEAR, 15, 0, (1, 4)), 0)
    # This fix is 1.5 m off.
    model.save(tmp_path / "b.jpg", quads_at(NEAR, 15, -2), -0.5)
    PIL.Image.open(tmp_path / "a.jpg").resize((200, 150)).save(tmp_path / "c forwarded.jpg")
    result = extract_windows(tmp_path, path := tmp_path / "s.gpkg", footprints=houses)
    assert counts(path)["near"] == (2, 6, 0, 0, 0, 6) and result.copies == 1
    edit(path, "UPDATE windows SET condition = 'intact' WHERE photo_id = 1")
    edit(path, "UPDATE windows SET condition = 'damaged' WHERE photo_id > 1 AND storey = 1 AND column < 3")
    assert counts(path)["near"] == (2, 6, 4, 2, 0, 0)


def test_the_stretches_of_a_long_wall_add_up(model, tmp_path):
    terrace = save_footprints(tmp_path / "t.geojson", {"terrace": (-9, 15, 36, 25)})
    windows = np.arange(-7.5, 36, 3)
    for east in 0, 13.4, 27:
        model.save(tmp_path / f"{east}.jpg", quads_at(windows[abs(windows - east) < 8.7], 15, east), east)
    extract_windows(tmp_path, path := tmp_path / "s.gpkg", footprints=terrace)
    assert counts(path)["terrace"][:2] == (3, len(windows)) and len(layer(path, "windows")) > len(windows)


def test_photos_that_are_grouped_by_hand_add_up_by_side(model, tmp_path):
    for name, count in ("a", 3), ("b", 2), ("c", 1):
        model.save(tmp_path / f"{name}.jpg", quads_at(NEAR[:count], 15))
    extract_windows(tmp_path, path := tmp_path / "s.gpkg")
    edit(path, "INSERT INTO buildings (address, by_hand) VALUES ('mill', 1)")
    extract_windows(tmp_path, path, update=True)
    edit(path, "UPDATE photos SET assigned_building = 1")
    assert counts(path) == {"mill": (3, 3, 0, 0, 0, 3)}
    edit(path, "UPDATE photos SET side = iif(photo_id = 1, 'front', 'back') WHERE photo_id < 3")
    assert counts(path) == {"mill": (3, 5, 0, 0, 0, 5)}


def test_a_panorama_is_tied_to_both_sides_of_the_street(model, houses, tmp_path):
    camera = Camera((1200, 600), 360)
    corners = np.array([(-0.5, -1.7, 0), (-0.5, -0.3, 0), (0.5, -0.3, 0), (0.5, -1.7, 0)])
    ahead = np.array([corners + (east, 0, 15) for east in NEAR])
    # The middle looks east, so north is a quarter turn to the left.
    north = ahead[..., ::-1] * (-1, 1, 1)
    model.quads[0] = camera.pixels(np.concatenate([north, north[:2] * (-1, 1, -1)]))
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" GPano:ProjectionType="equirectangular"/>'  # fmt: skip # noqa: E501
    PIL.Image.new("RGB", camera.size).save(tmp_path / "p.jpg", exif=tags(HERE, 90), xmp=xmp)
    extract_windows(tmp_path, path := tmp_path / "s.gpkg", footprints=houses, report=tmp_path / "r.html")
    assert {name: own[1] for name, own in counts(path).items()} == {"near": 3, "across": 2, "far": 0}
    assert (page := (tmp_path / "r.html").read_text("utf-8")).count("<image") == 2 and page.count("<polygon") == 5


def test_a_track_places_photos_and_a_corrected_offset_moves_them(model, houses, tmp_path):
    model.save(tmp_path / "a.jpg", quads_at(NEAR, 15))
    points = "".join(
        '<trkpt lon="{}" lat="{}"><time>2024-02-06T13:{}Z</time></trkpt>'.format(*beside(east, 0), time)
        for east, time in ((-30, "29:35"), (30, "30:35"))
    )
    (track := tmp_path / "t.gpx").write_text(f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>')
    command = "windows", tmp_path, "-o", (path := tmp_path / "s.gpkg"), "--footprints", houses, "--update"
    for offset, building in ("+00:00", None), ("+00:59:40", "far"), ("+01:00", "near"):
        assert run(*command, "--track", track, "--clock-offset", offset, "--camera-side", "left") == 0
        assert next((name for name, own in counts(path).items() if own[1]), None) == building
    assert model.read == 1


def test_mansards_own_roofs_serve_as_footprints(model, scene, tmp_path):
    roofs = layer(scene.roofs, "buildings").to_crs(4326)
    model.quads[0], place = quads_at([], 15), roofs.geometry[0].centroid
    PIL.Image.new("RGB", (400, 300)).save(tmp_path / "a.jpg", exif=tags((place.x, place.y), 0))
    extract_windows(tmp_path, path := tmp_path / "s.gpkg", footprints=scene.roofs)
    assert roofs.building_id[0] in (near := set(layer(path, "buildings").footprint_building_id))
    assert near <= set(roofs.building_id) and len(near) > 3


@pytest.mark.parametrize(
    ("values", "address"),
    [
        ({"addr:street": "Storgatan", "addr:housenumber": "4", "name": "Inn"}, "Storgatan 4"),
        ({"ADRESSE": "3 rue Neuve", "street": "rue Neuve"}, "3 rue Neuve"),
        ({"name": "Inn", "number": 4}, "Inn"),
        ({"id": 7}, None),
    ],
)
def test_an_address_is_made_of_the_usual_fields(values, address):
    assert address_of(values) == address


def test_exports_list_the_worst_first_and_name_no_folder_above_the_photos(model, houses, tmp_path):
    client, out = tmp_path / "Clients" / "Secret", tmp_path / "out"
    model.save(client / "day 1" / "DCIM" / "a.jpg", quads_at(NEAR, 15), 0)
    model.save(client / "day 2" / "DCIM" / "a.jpg", quads_at([], 15), 0, heading=180)
    extract_windows(client, path := out / "s.gpkg", footprints=houses)
    edit(path, "UPDATE buildings SET grade = 'Destroyed ', note = '=<b>gone' WHERE name = 'across'")
    edit(path, "UPDATE windows SET condition = 'Damaged' WHERE fid = 1")
    export_windows(path, out / "c.json", report=out / "r.html")
    assert list(counts(path)) == ["across", "near", "far"]
    page, coco, table = ((out / name).read_text("utf-8") for name in ("r.html", "c.json", "s.csv"))
    assert [image["file_name"] for image in json.loads(coco)["images"]] == ["day 1/DCIM/a.jpg", "day 2/DCIM/a.jpg"]
    assert not any(name in page + coco + table for name in ("Secret", "Clients", "../"))
    assert page.index('id="building-3"') < page.index('id="building-1"') and 'id="building-2"' not in page
    assert "=&lt;b&gt;gone" in page and "'=<b>gone" in table and "1 of 3, 2 not assessed" in page
    shutil.rmtree(client)
    assert "lacks 2 photos" in export_windows(path, report=out / "r.html", overwrite=True).outcome()
