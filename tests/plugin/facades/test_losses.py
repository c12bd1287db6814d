"""No edit, undo or update loses what a person has put into a survey."""

import os
import random
import shutil

import pytest
from driver import features
from osgeo import gdal
from qgis.core import QgsGeometry, QgsPointXY, QgsProject, QgsVectorLayer
from viewing import on_map

LAYERS = "photos", "windows", "facades", "buildings"
VERDICTS = {
    "photos": ("heading", "reviewed", "assigned_building"),
    "windows": ("condition", "source", "assigned_building"),
    "buildings": ("grade", "note"),
}
UNTOUCHED = "unassessed", "model", None


@pytest.fixture
def remarks(app, path):
    """A column of the user's in each layer."""
    QgsProject.instance().addMapLayer(QgsVectorLayer(f"{path}|layername=windows", "windows"))
    app.qtbot.wait(10)
    for name in LAYERS:
        with app.editing(name) as layer:
            layer.addAttribute(QgsVectorLayer("None?field=remark:string(0)", "", "memory").fields()[0])


def type_remark(app, name, fid, text):
    with app.editing(name) as layer:
        layer.changeAttributeValue(fid, layer.fields().indexOf("remark"), text)


def verdicts(path):
    from mansard.plugin.editing.features import value

    found = {
        (name, each.id()): tuple(value(each, field) for field in fields)
        for name, fields in VERDICTS.items()
        for each in features(path, name)
    }
    return {key: values for key, values in found.items() if values != UNTOUCHED}


def test_aiming_again_and_undo_keep_the_users_columns(app, tab, path, remarks):
    from mansard.plugin.facades.placing import aim, place_of

    type_remark(app, "facades", 1, "brick")
    at = place_of(tab.controller)
    aim(tab.controller, QgsPointXY(at.x() + 0.001, at.y() - 0.001))
    app.settle()
    type_remark(app, "photos", 1, "typed in between")
    assert [wall["remark"] for wall in features(path, "facades") if wall["photo_id"] == 1] == ["brick"]
    app.press(tab.results.undo)
    app.settle()
    photo, wall = features(path, "photos")[0], features(path, "facades")[0]
    assert (photo["heading"], photo["remark"]) == (10, "typed in between") and not app.errors
    assert (wall["remark"], wall["name"], round(wall["distance_m"])) == ("brick", "school", 15)


def test_random_edits_notes_undos_and_updates_lose_nothing(app, tab, path, remarks):
    from mansard.plugin.facades import buildings, corrections, placing

    rng, controller, typed = random.Random(int(os.environ.get("SEED", 1))), tab.controller, {}
    history, now, removed = [verdicts(path)], 0, set()
    tab.run.photos.setFilePath("")

    def some():
        return {window.id() for window in rng.sample(controller.windows, min(2, len(controller.windows)))}

    def corners():
        x, y = rng.uniform(0, 400), rng.uniform(0, 400)
        return [(x, y), (x, y + 60), (x + 50, y + 60), (x + 50, y)]

    def aim():
        at = placing.place_of(controller)
        placing.aim(controller, QgsPointXY(at.x() + rng.uniform(-1, 1), at.y() + rng.uniform(-1, 1)))

    def delete():
        corrections.delete(controller, ids := some())
        removed.update(ids)

    def remark():
        fid = rng.choice(features(path, name := rng.choice(LAYERS))).id()
        type_remark(app, name, fid, text := f"remark {rng.random()}")
        typed[name, fid] = text

    def update():
        """With this photo's windows found again, as by a new model."""
        with app.editing("photos") as layer:
            layer.changeAttributeValue(controller.photo.id(), layer.fields().indexOf("model"), "an earlier one")
        app.press(tab.run.again)

    steps = [
        lambda: corrections.assess(controller, some(), rng.choice(["intact", "damaged", "missing"])),
        lambda: corrections.reshape(controller, some().pop(), corners()),
        lambda: corrections.draw(controller, corners()),
        lambda: buildings.move(controller, some() if rng.random() < 0.5 else set(), rng.choice([1, 2])),
        lambda: controller.building is None or buildings.describe(controller, "grade", rng.choice(["slight", "heavy"])),
        lambda: controller.building is None or buildings.describe(controller, "note", f"note {rng.random()}"),
        aim,
        delete,
    ]
    undo, redo = controller.undo, lambda: controller.undo(back=False)
    for act in rng.sample(acts := [*steps * 3, *[undo] * 9, *[redo] * 5, *[remark] * 8, *[update] * 2], len(acts)):
        controller.go(rng.choice([1, 5]))
        act()
        app.settle()
        if app.errors and "whose remark has since been set" in str(app.errors[0]):
            app.errors.clear()
        if act in steps and len(controller.survey.done) > now:
            history[now + 1 :] = [verdicts(path)]
        now = len(controller.survey.done)
        assert verdicts(path) == history[now] and not app.errors
        stored = {(name, each.id()): each["remark"] for name in LAYERS for each in features(path, name)}
        removed |= {window.id() for window in controller.windows if window["source"] == "drawn"}
        assert all(stored[key] == text for key, text in typed.items() if key in stored)
        assert all(name == "windows" and fid in removed for name, fid in typed.keys() - stored.keys())
        assert act is not update or "Added 0" in tab.run.outcome.text()
    assert len(history) > 8 and len(typed) > 5


def test_a_reprojected_survey_is_placed_in_its_own_crs(app, tab, path):
    moved = path.with_name("mercator.gpkg")
    gdal.VectorTranslate(str(moved), str(path), layers=["photos", "buildings"], dstSRS="EPSG:3857")
    gdal.VectorTranslate(str(moved), str(path), options="-update -nlt PROMOTE_TO_MULTI windows")
    place = on_map(app, features(path, "photos")[0], -55, 0)
    tab.controller.open(moved)
    tab.controller.go(3)
    app.settle()
    app.press(tab.results.buttons["Place"])
    app.click(place)
    app.click((place[0], place[1] - 40))
    photo = features(moved, "photos")[2]
    assert photo.geometry().distance(QgsGeometry.fromPointXY(QgsPointXY(*place))) < 2 and not app.errors
    assert [each["photos"] for each in features(moved, "buildings")] == [2, 2] and features(moved, "facades")


def test_a_survey_of_0_3_0_opens_and_is_graded_and_updated(app, tab, data, tmp_path):
    from mansard.plugin.facades.buildings import describe

    folder = shutil.copytree(data / "stored" / "0.3.0" / "photos", tmp_path / "p", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    before = verdicts(path := folder / "survey.gpkg")
    tab.controller.open(path)
    app.settle()
    describe(tab.controller, "grade", "slight")
    tab.run.photos.setFilePath("")
    app.press(tab.run.again)
    app.settle()
    (building,) = app.shown("buildings")
    assert (building["grade"], building["damaged"], building["intact"]) == ("slight", 2, 2) and not app.errors
    assert verdicts(path) == before | {("photos", 1): (250, 0, 1), ("buildings", 1): ("slight", None)}
