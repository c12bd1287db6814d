import shutil

from driver import features, matches
from osgeo import ogr
from qgis import processing


def verdicts(path):
    return {each["building_id"]: each["review"] for each in features(path, "buildings") if each["review"]}


def judge(app, number, verdict):
    from mansard.plugin.roofs.review import judge

    judge(app.roof_controller.store, app.building(number)["buildings"], verdict)


def test_the_panel_updates_open_results_in_one_step_that_can_be_undone(app, scene):
    app.add(scene.raster)
    app.choose(app.run.detail, "outline")
    path = app.vectorize()
    app.add_notes()
    for name in "edges", "corners":
        with app.editing(name) as layer:
            for each in list(layer.getFeatures()):
                layer.changeAttributeValue(each.id(), layer.fields().indexOf("note"), None)
    notes = {note for _, (note,) in app.contents(["note"]).values() if note}
    judge(app, 1, "rejected")
    app.choose(app.run.detail, "main")
    app.press(app.run.update_results)
    # The engine has its copy by the time that it reports, so this verdict makes it plan again.
    app.qtbot.waitSignal(app.roof_controller.run.said, timeout=60_000).wait()
    judge(app, 2, "accepted")
    kept, before = [app.building(number) for number in (1, 2)], app.contents()
    app.settle()
    assert not app.errors and "7 buildings replaced, 0 added, 0 removed and 2 kept" in app.run.outcome.text()
    assert verdicts(path) == {1: "rejected", 2: "accepted"} and [app.building(number) for number in (1, 2)] == kept
    assert len(features(path, "faces")) > 15 and not list(path.parent.glob(".mansard*"))
    assert notes <= {note for _, (note,) in app.contents(["note"]).values() if note}
    file = ogr.Open(str(path))
    assert '"main"' in file.GetLayer(0).GetMetadataItem("MANSARD_OPTIONS")
    app.press(app.results.undo)
    app.settle()
    assert app.contents() == before


def test_processing_updates_a_file_whether_it_is_open_or_not(app, scene, tmp_path):
    parameters = {"INPUT": str(scene.raster), "UPDATE": True, "OUTPUT": str(path := tmp_path / "roofs.gpkg")}
    processing.run("mansard:roofs", {**parameters, "EXTENT": scene.outlines[0].boundingBox()})
    processing.runAndLoadResults("mansard:roofs", {**parameters, "EXTENT": scene.outlines[1].boundingBox()})
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None)
    assert len(app.shown("buildings")) == 2
    judge(app, 1, "accepted")
    processing.runAndLoadResults("mansard:roofs", dict(parameters))
    assert matches(scene.outlines, app.shown("buildings")) == 9 and verdicts(path) == {1: "accepted"}


def test_an_open_file_of_0_3_0_updates_with_nothing_lost(app, data, tmp_path):
    path = shutil.copyfile(data / "stored/0.3.0/roofs.gpkg", tmp_path / "roofs.gpkg")
    before = verdicts(path)
    app.add(data / "stored/0.3.0/ortho.tif")
    app.roof_controller.open(path)
    app.settle()
    app.press(app.run.update_results)
    app.settle()
    faces = features(path, "faces")
    assert not app.errors and verdicts(path) == before and all(face["face_id"] for face in faces)
    assert sum(each["note"] == "checked on site" for each in features(path, "buildings")) == 9
    assert any(face["note"] == "tiles" for face in faces)
