import csv
import json
import os
import re
import shutil

import numpy as np
import PIL.Image
import pyogrio
import pytest
import shapely
from mansard import InputError, export_windows, extract_windows
from mansard.engine.facades.predictor import WindowPredictor
from mansard.engine.io.provenance import read_provenance
from street import HERE, facade, save_survey, tags
from support import layer, run
from surveys import edit

HOSTILE = "=1+1;@x <img src=x onerror=alert(1)> {{7*7}} \"'.jpg"


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    photos = save_survey(folder)
    outputs = "-o", photos / "w.gpkg", "--report", folder / "w.html", "--rectified", photos / "views"
    assert run("windows", photos, "--footprints", folder / "footprints.geojson", *outputs) == 0
    return photos / "w.gpkg"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def matched(true, found):
    """For each true quad, the index of the found polygon that fits it, or -1."""
    true = shapely.polygons(true)[:, None]
    overlap = shapely.area(shapely.intersection(true, found)) / shapely.area(shapely.union(true, found))
    return np.where(overlap.max(1) > 0.5, overlap.argmax(1), -1)


def test_photos_are_on_the_map_with_what_is_known_of_them(survey):
    photos = layer(survey, "photos")
    assert photos.crs.to_epsg() == 4326 and photos.path[4] == "dag två/5 phone.HEIC"
    assert photos.status.tolist() == ["ok", "ok", "ok", "unreadable", "ok"]
    assert photos.geometry[0].distance(shapely.Point(HERE)) < 1e-7 and photos.geometry[2].is_empty
    assert photos.heading.isna().tolist() == [False, False, True, False, False] and photos.problem[2]
    assert photos.magnetic_heading[1] == 300 and 303 < photos.heading[1] < 307
    assert np.isnan(photos.windows[3]) and (photos.width[4], photos.height[4]) == (600, 800)
    assert not photos.reviewed.any() and photos.intact.sum() == 0
    walls = layer(survey, "facades")
    assert dict(zip(walls.photo_id, walls.name, strict=True)) == {1: "school", 2: "school", 5: "depot"}
    buildings = layer(survey, "buildings").set_index("address")
    assert buildings.photos.to_dict() == {"school": 2, "depot": 1} and buildings.aspect.tolist() == [7, 7]
    assert (
        (buildings.windows == buildings.unassessed).all() and buildings.windows.all() and buildings.grade.isna().all()
    )
    assert photos.model[0].startswith("Bundled windows") and "Bundled" in read_provenance(survey)["model"]


def test_windows_are_found_and_numbered_on_one_wall_and_on_two(survey):
    windows, photos = layer(survey, "windows"), layer(survey, "photos")
    assert set(windows.condition) == {"unassessed"} and set(windows.source) == {"model"}
    assert not (windows.crs and (windows.crs.is_geographic or windows.crs.is_projected))
    for number, columns, slant in (1, (5,), -20), (2, (4, 3), 40):
        own = windows[windows.photo_id == number]
        at = matched(facade(number - 1, columns, slant)[1], own.geometry.to_numpy())
        truth = [(w, s + 1, c + 1) for w, count in enumerate(columns, 1) for s in range(3) for c in range(count)]
        right = (own[["wall", "storey", "column"]].to_numpy()[at] == truth).all(1) & (at >= 0)
        assert right.mean() > 0.8 and len(own) == photos.windows[number - 1] < len(truth) + 3
        assert photos.storeys[number - 1] == 3
    assert {"2 2 corner wall 1.jpg", "2 2 corner wall 2.jpg"} <= set(os.listdir(survey.parent / "views"))


def test_a_large_photo_on_its_side_gives_windows_in_its_full_upright_pixels(tmp_path):
    image, quads = facade()
    image.resize((4000, 3000)).transpose(PIL.Image.Transpose.ROTATE_90).save(
        tmp_path / "a.jpg", exif=tags(orientation=6)
    )
    seen = []
    result = extract_windows(tmp_path / "a.jpg", tmp_path / "a.json", on_progress=lambda t: seen.append(t.share_done))
    coco = json.loads((tmp_path / "a.json").read_text())
    (image,), found = coco["images"], [np.reshape(each["segmentation"], (4, 2)) for each in coco["annotations"]]
    assert (image["file_name"], image["width"], image["height"]) == ("a.jpg", 4000, 3000)
    assert (matched(quads * 10 / 3, shapely.polygons(found)) >= 0).mean() > 0.8
    assert result.windows == len(found) and seen == [0, 1]


def test_a_moved_survey_is_exported_with_its_assessments(survey, tmp_path):
    moved = shutil.copytree(survey.parent, tmp_path / "moved") / survey.name
    edit(moved, "UPDATE windows SET condition = iif(fid < 4, 'intact', 'missing') WHERE fid <= 4")
    assert run("windows", moved, "-o", tmp_path / "t.csv", "--report", tmp_path / "r.html") == 0
    first, second, _, cut, _ = table(tmp_path / "t.csv")
    assert (first["path"], first["missing"], first["share_damaged"]) == ("moved/1 school.JPG", "1", "0.25")
    assert first["damage"] == f"1 of {first['windows']}, {int(first['windows']) - 4} not assessed" and first["model"]
    assert second["share_damaged"] == cut["windows"] == "" and second["intact"] == "0"
    page = (tmp_path / "r.html").read_text("utf-8")
    assert (
        page.count("data:image/jpeg") == 4 and page.count('<polygon class="missing"') == 1 and first["damage"] in page
    )
    assert page.count("<polygon") == len(layer(moved, "windows")) and not re.search("https?:|<script", page)
    (moved.parent / "1 school.JPG").unlink()
    result = export_windows(moved, tmp_path / "c.json", report=tmp_path / "r.html", overwrite=True)
    coco = json.loads((tmp_path / "c.json").read_text())
    assert coco["annotations"][3]["attributes"]["condition"] == "missing" and len(coco["info"]["skipped"]) == 1
    assert (
        not any(each["attributes"]["reviewed"] for each in coco["annotations"]) and "Bundled" in coco["info"]["model"]
    )
    assert "lacks 1 photo" in (tmp_path / "r.html").read_text("utf-8") and "lacks 1 photo" in result.outcome()


def test_file_names_stay_text(tmp_path):
    PIL.Image.new("RGB", (64, 48)).save(tmp_path / HOSTILE, exif=tags((-70.5, -33.25)))
    shutil.copy(tmp_path / HOSTILE, tmp_path / os.fsdecode(b"caf\xe9.jpg"))
    extract_windows(tmp_path, tmp_path / "t.csv", report=tmp_path / "r.html")
    row, latin = table(tmp_path / "t.csv")
    assert row["path"].startswith("'=1+1;'@x") and row["longitude"] == "-70.5" and "rename" in latin["problem"]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "<img" not in page and "&lt;img src=x onerror=alert(1)&gt; {{7*7}}" in page


def test_no_photo_is_usable(tmp_path):
    for number in range(12):
        (tmp_path / f"{number}.jpg").touch()
    assert extract_windows(tmp_path, tmp_path / "w.gpkg", report=tmp_path / "r.html").unusable == 12
    assert layer(tmp_path / "w.gpkg", "photos").path.tolist() == [f"{number}.jpg" for number in range(12)]
    assert {name for name, _ in pyogrio.list_layers(tmp_path / "w.gpkg")} == {
        "photos",
        "windows",
        "facades",
        "buildings",
    }


def test_refusals_write_nothing(survey, scene, tmp_path, capsys):
    photos, output = survey.parent, tmp_path / "w.gpkg"
    for words, arguments in {
        "exists. Add to it with --update": [photos, "-o", survey],
        "does not go with --overwrite": [photos, "-o", survey, "--update", "--overwrite"],
        "adds to the GeoPackage": [photos, "-o", tmp_path / "w.csv", "--update"],
        "Give one with --track": [photos, "-o", output, "--camera-side", "left"],
        "must end in .gpkg": [photos, "-o", tmp_path / "w.shp"],
        "must end in .html": [photos, "-o", output, "--report", photos / "1 school.JPG", "--overwrite"],
        "not an empty folder": [photos, "-o", output, "--rectified", photos],
        "no file": [photos / "3 no tags.png", "-o", output, "--footprints", tmp_path / "none.gpkg:a"],
        "something to write": [photos],
        "already": [survey, "-o", output],
        "alone": [survey, photos, "-o", tmp_path / "w.csv"],
        "not a GeoPackage of windows": [scene.roofs, "-o", tmp_path / "w.csv"],
    }.items():
        assert run("windows", *arguments) == 2 and words in capsys.readouterr().err
    assert not os.listdir(tmp_path)


def test_a_stopped_run_goes_on_with_the_same_result_and_reads_changed_photos_again(survey, tmp_path, monkeypatch):
    photos = shutil.copytree(survey.parent, tmp_path / "photos", ignore=shutil.ignore_patterns("views", "w.gpkg"))
    PIL.Image.new("RGB", (400, 20)).save(photos / "z blank.jpg")
    output, detect, shapes = photos / "w.gpkg", WindowPredictor.detect, []
    options = {"footprints": survey.parents[1] / "footprints.geojson", "rectified": tmp_path / "views"}

    def cancel(tally):
        if tally.done == 6:
            raise InputError("Cancelled.")

    with pytest.raises(InputError, match="Cancelled"):
        extract_windows(photos, output, on_progress=cancel, **options)
    assert not output.exists() and not os.listdir(tmp_path / "views")
    (left := tmp_path / "views" / ".mansard-files" / "draft").mkdir(parents=True)
    (left / "left by a killed run.jpg").touch()
    os.utime(photos / "dag två" / "5 phone.HEIC", (0, 0))
    monkeypatch.setattr(
        WindowPredictor, "detect", lambda self, image: shapes.append(image.shape) or detect(self, image)
    )
    assert extract_windows(photos, output, **options).resumed and shapes == [(800, 600, 3)]
    for name in "photos", "windows", "facades", "buildings":
        resumed, whole = layer(output, name), layer(survey, name)
        assert resumed[: len(whole)].equals(whole) and len(resumed) == len(whole) + (name == "photos")
    assert sorted(os.listdir(tmp_path / "views")) == sorted(os.listdir(survey.parent / "views"))
    assert not list(photos.glob(".*"))


def test_real_photos(data, tmp_path):
    extract_windows(data / "photos", tmp_path / "w.gpkg")
    photos = layer(tmp_path / "w.gpkg", "photos")
    assert (photos.status == "ok").all() and photos.heading.notna().all()
    assert (shapely.distance(photos.geometry.to_numpy()[:3], shapely.Point(HERE)) < 0.01).all() and not photos.geometry[
        3
    ].is_empty
    assert (photos.windows[:3] > 2).all() and photos.windows[3] == 0
