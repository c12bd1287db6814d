import shutil
import subprocess

import pytest
from driver import ENGINE_PYTHON, features, full_disk, matches, polygon_layer
from qgis import processing, utils
from qgis.core import QgsFeature, QgsGeometry, QgsProcessingException, QgsProcessingFeedback, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QLockFile
from qgis.PyQt.QtWidgets import QDialog

PHOTOS = """
import sys
sys.path.insert(0, sys.argv[1])
from street import facade
for seed in range(3):
    facade(seed, size=(600, 450))[0].save(f"{sys.argv[2]}/{seed}.jpg")
"""


@pytest.fixture
def tab(app, tmp_path, monkeypatch):
    monkeypatch.setenv("MANSARD_HOME", str(tmp_path / "home"))
    app.dock.train.minutes.setValue(60)
    app.dock.train.name.clear()
    yield app.dock.train
    if app.dock.train.progress.task:
        app.dock.train.progress.task.cancel()
    app.settle()
    # Imported now, since a test may have loaded the plugin anew.
    from mansard.plugin.client import model_library

    for model in model_library.models():
        model_library.delete(model)


def trainer():
    from mansard.plugin.training.run import Run

    (engine,) = Run.engines
    return engine.worker.process


def begin(app, tab, kind, until):
    app.dock.tabs.setCurrentIndex(2)
    app.choose(tab.kind, kind)
    app.press(tab.start)
    app.qtbot.waitUntil(lambda: until() or bool(app.errors), timeout=180_000)
    assert not app.errors, (app.errors[0], app.errors[0].log)


def test_reviewed_roofs_train_a_model_that_survives_a_kill_and_predicts(app, tab, town, tmp_path):
    app.add(town.raster)
    app.look_at(app.canvas.extent().scaled(0.4))
    app.choose(app.run.area.way, "view")
    path, review = app.vectorize(), app.results.review
    app.press(review.toggle)
    app.press(review.buttons["R"])
    for _ in range(9):
        app.press(review.buttons["A"])
    app.dock.tabs.setCurrentIndex(2)
    app.choose(tab.kind, "roofs")
    app.press(tab.start)
    app.settle()
    assert "Accept, correct or draw 1 more" in str(app.errors.pop()) and not tab.progress.resume.isVisible()

    app.dock.tabs.setCurrentIndex(0)
    for _ in range(3):
        app.press(review.buttons["A"])
    app.press(review.toggle)
    verdicts = [each.attributes() for each in features(path, "buildings")]
    tab.name.setText("Förort")
    begin(app, tab, "roofs", lambda: any(tmp_path.glob("home/training/*/.mansard-model/*/checkpoint.safetensors")))
    assert tab.progress.labels.text().startswith("12 roofs from reviewed results. 1 rejected")
    assert tab.progress.plot.losses and tab.progress.status.text().endswith("left")
    assert app.roof_controller.engine.request("can_open", {"raster": str(town.raster)}) and tab.progress.task

    began = tab.progress.plot.losses[0][0]
    utils.unloadPlugin("mansard")
    app.settle()
    assert utils.loadPlugin("mansard") and utils.startPlugin("mansard")
    app.__init__(app.qtbot)
    tab = app.dock.train
    app.dock.tabs.setCurrentIndex(2)
    assert "Förort did not finish" in tab.progress.pending.text()
    app.press(tab.progress.resume)
    app.qtbot.waitUntil(tab.progress.stop.isEnabled, timeout=180_000)
    assert tab.progress.plot.losses[0][0] == began
    with full_disk(1_000_000, trainer().pid):
        app.press(tab.progress.stop)
        app.settle()
    assert "cannot be written" in str(app.errors.pop()) and not tab.models.chosen()
    app.press(tab.progress.keep)
    app.settle()
    model = tab.models.chosen()
    assert model.name == "Förort" and model.entry("training", "steps") > 1 and not any(tmp_path.glob("home/training/*"))
    assert "too few labels to tell" in tab.models.verdict.text() and not tab.models.comparison.picture.isNull()
    assert app.run.model.model() == "" and [each.attributes() for each in features(path, "buildings")] == verdicts

    app.press(tab.models.buttons["Use"])
    app.dock.tabs.setCurrentIndex(0)
    assert app.run.model.model() == str(model.folder)
    app.look_at(app.run.layer().extent().scaled(0.3))
    app.choose(app.run.area.way, "view")
    found = features(app.vectorize(), "buildings")
    assert matches(town.outlines, found) >= 0.9 * len(found) > 9


def test_reviewed_photos_train_a_model_that_predicts(app, tab, root, tmp_path):
    from mansard.plugin.client.processes import clean_environment
    from mansard.plugin.facades import corrections

    (photos := tmp_path / "photos").mkdir()
    subprocess.run([ENGINE_PYTHON, "-I", "-c", PHOTOS, root / "tests", photos], env=clean_environment(), check=True)
    facades, again = app.dock.facades, shutil.copytree(photos, tmp_path / "again")

    def find_windows(folder):
        app.dock.tabs.setCurrentIndex(1)
        facades.run.photos.setFilePath(str(folder))
        app.press(facades.run.start)
        app.settle()
        assert not app.errors
        return [window["confidence"] for window in features(facades.controller.survey.path, "windows")]

    before = find_windows(photos)
    for number in 1, 2, 3:
        facades.controller.go(number)
        corrections.draw(facades.controller, [(20, 20), (20, 80), (60, 80), (60, 20)])
        corrections.set_photo_value(facades.controller, "reviewed", 1)
        app.settle()
    begin(app, tab, "windows", tab.progress.stop.isEnabled)
    assert tab.progress.labels.text() == f"{len(before) + 3} windows in 3 photos."
    app.press(tab.progress.stop)
    app.settle()
    assert "On 1 photo, held out from training:\n  Window F1" in tab.models.verdict.text()
    app.press(tab.models.comparison)
    assert tab.models.comparison.findChild(QDialog).close()
    app.press(tab.models.buttons["Use"])
    assert facades.run.model.model() == str(tab.models.chosen().folder) and app.run.model.model() == ""
    assert len(find_windows(again)) >= 0.8 * len(before) > 0


def test_training_outlasts_its_layers_and_a_killed_engine_is_reported(app, tab, town):
    app.add(town.raster)
    tab.roofs.labels.setLayer(polygon_layer(town.outlines[:12]))
    begin(app, tab, "roofs", lambda: True)
    QgsProject.instance().removeAllMapLayers()
    app.qtbot.waitUntil(lambda: tab.progress.labels.text().startswith("12 "), timeout=180_000)
    trainer().kill()
    app.settle()
    assert "stopped unexpectedly" in str(app.errors.pop()) and tab.start.isEnabled()


def test_labels_that_do_not_fit_on_the_disk_leave_nothing_behind(app, tab, town, tmp_path):
    app.add(town.raster)
    tab.roofs.labels.setLayer(polygon_layer(town.outlines * 10))
    app.dock.tabs.setCurrentIndex(2)
    app.choose(tab.kind, "roofs")
    with full_disk(150_000):
        app.press(tab.start)
        app.settle()
    assert "disk full" in str(app.errors.pop()) and not any(tmp_path.glob("home/training/*"))


def test_a_run_that_another_qgis_has_is_not_offered_to_discard(tab, tmp_path):
    (folder := tmp_path / "home/training/1").mkdir(parents=True)
    (folder / "request.json").write_text('{"name": "Town"}')
    (lock := QLockFile(f"{folder}.lock")).lock()
    tab.progress.refresh()
    assert tab.progress.discard.isHidden()
    lock.unlock()
    tab.progress.refresh()
    assert not tab.progress.discard.isHidden()


def test_processing_trains_on_a_memory_layer_and_shows_what_it_skipped(app, tab, town):
    imagery, labels = app.add(town.raster), QgsVectorLayer("Polygon?crs=EPSG:32631", "houses", "memory")
    tiny = town.outlines[0].pointOnSurface().buffer(0.5, 4)
    for shape in *town.outlines[1:13], tiny:
        (feature := QgsFeature()).setGeometry(QgsGeometry(shape))
        labels.dataProvider().addFeatures([feature])
    result = processing.run("mansard:trainroofs", {"INPUT": imagery, "LABELS": labels, "MINUTES": 0.01})
    assert f"mark about {result['MORE_LABELS']} more roofs" in result["VERDICT"] and result["BETTER"] is False
    assert app.run.model.box.findData(result["MODEL"]) > 0
    (skipped,) = app.shown("Skipped labels")
    assert skipped["cause"] == "under 2 m²" and skipped.geometry().contains(tiny)


def test_processing_names_the_cause_of_a_refusal(app, tab, tmp_path):
    feedback = QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException):
        processing.run("mansard:trainwindows", {"LABELS": str(tmp_path / "gone.json")}, feedback=feedback)
    assert "There is no file" in feedback.textLog() and not QgsProject.instance().mapLayers()
