import os
import sys

import pytest
from driver import RIGHT, features, matches, polygon_layer
from qgis import utils
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsProject, QgsRectangle
from qgis.PyQt.QtWidgets import QMessageBox


def test_roofs_arrive_as_a_styled_group(app, scene):
    app.add(scene.raster)
    assert app.run.estimate.text().startswith("0.009 km²: roughly")
    path = app.vectorize()
    group = QgsProject.instance().layerTreeRoot().children()[0]
    assert [node.name() for node in group.children()] == ["corners", "buildings", "edges", "faces", "coverage"]
    assert matches(scene.outlines, app.shown("buildings")) == 9 and len(features(path, "faces")) > 20
    assert app.run.outcome.text().startswith("9 buildings")
    assert "torch" not in sys.modules and "mansard.engine" not in sys.modules


def test_the_slider_filters_every_layer(app, scene):
    app.add(scene.raster)
    confidences = sorted(building["confidence"] for building in features(app.vectorize(), "buildings"))
    app.results.least.setValue(percent := int(100 * confidences[2]) + 1)
    kept = {building["building_id"] for building in app.shown("buildings")}
    assert len(kept) == sum(confidence >= percent / 100 for confidence in confidences) < 9
    assert all({part["building_id"] for part in app.shown(name)} == kept for name in ("faces", "edges", "corners"))
    (faces,) = QgsProject.instance().mapLayersByName("faces")
    assert faces.featureCount() == len(app.shown("faces"))
    app.results.least.setValue(0)
    assert len(app.shown("buildings")) == 9


@pytest.mark.parametrize("way", ["view", "drawn", "selection"])
def test_each_way_of_choosing_an_area(app, scene, way):
    app.add(scene.raster)
    box = scene.outlines[4].boundingBox()
    app.choose(app.run.area.way, way)
    if way == "view":
        app.look_at(box)
    elif way == "drawn":
        for corner in QgsGeometry.fromRect(box).asPolygon()[0][:4]:
            app.click(corner)
        app.click(box.center(), RIGHT)
    else:
        utils.iface.setActiveLayer(layer := polygon_layer(scene.outlines))
        layer.selectByRect(box)
    found = features(app.vectorize(), "buildings")
    assert len(found) == matches(scene.outlines[4:5], found) == 1


def test_footprints_from_a_memory_layer_keep_their_attributes(app, scene):
    app.add(scene.raster)
    app.run.footprints.setLayer(polygon_layer(scene.outlines[:3]))
    found = features(app.vectorize(), "buildings")
    assert [(building["owner"], building["footprint_fid"]) for building in found] == [("O'Neil", 7)] * 3


def test_a_crs_that_the_user_set_on_the_layer_counts(app, scene):
    app.add(scene.raster).setCrs(QgsCoordinateReferenceSystem("EPSG:32632"))
    assert matches(scene.outlines, features(app.vectorize(), "buildings")) == 9
    assert app.roof_controller.store.crs.authid() == "EPSG:32632"


def test_cancelling_keeps_what_is_done(app, town, monkeypatch):
    # With more threads the town's four blocks could all end at once.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    app.plugin.engine.stop()
    app.add(town.raster)
    app.press(app.run.start)
    app.qtbot.waitUntil(
        lambda: bool(app.roof_controller.store and app.shown("coverage")),
        timeout=120_000,
    )
    assert app.roof_controller.is_filling(app.roof_controller.store)
    app.press(app.run.progress.cancel)
    app.settle()
    covered = QgsGeometry.unaryUnion([part.geometry() for part in app.shown("coverage")])
    inside = [outline for outline in town.outlines if covered.contains(outline.buffer(2, 2))]
    assert 0 < covered.area() < 0.8 * 384**2 and matches(inside, app.shown("buildings")) > 0.9 * len(inside)
    assert app.run.outcome.text().startswith("Stopped") and not app.errors
    app.press(app.run.start)
    app.qtbot.waitUntil(lambda: "Going on from where it stopped" in app.run.outcome.text(), timeout=120_000)
    app.press(app.run.progress.cancel)


def test_the_bands_can_be_chosen_and_are_named(app, scene):
    app.add(scene.raster)
    app.run.bands.setEditText("red")
    app.press(app.run.start)
    assert "three numbers" in str(app.errors.pop())
    app.run.bands.setEditText("3, 2, 1")
    app.vectorize()
    assert app.run.outcome.text().endswith("Read from bands 3,2,1.")
    app.add(scene.raster)
    assert app.run.bands.currentText() == "Automatic"


def test_a_crashed_engine_is_reported_and_restarts(app, town, scene):
    app.add(town.raster)
    app.press(app.run.start)
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None, timeout=120_000)
    app.plugin.engine.worker.process.kill()
    app.settle()
    assert "stopped unexpectedly" in str(error := app.errors.pop()) and error.log
    app.add(scene.raster)
    assert len(features(app.vectorize(), "buildings")) == 9


def test_an_existing_file_is_never_replaced(app, scene, tmp_path):
    app.add(scene.raster)
    (tmp_path / "mine.gpkg").write_text("mine")
    app.run.output.setFilePath(str(tmp_path / "mine"))
    app.press(app.run.start)
    assert "exists already" in str(app.errors[0]) and (tmp_path / "mine.gpkg").read_text() == "mine"


def test_a_long_run_asks_first(app, scene, monkeypatch):
    from mansard.plugin.common import remember

    asked = []
    remember("seconds_per_km2", 1e6)
    monkeypatch.setattr(QMessageBox, "question", lambda *args: asked.append(args[2]))
    app.add(scene.raster)
    app.press(app.run.start)
    assert "roughly 2.6 h" in asked[0] and not app.roof_controller.run


def test_a_view_off_the_imagery_says_so(app, scene):
    app.add(scene.raster)
    app.choose(app.run.area.way, "view")
    app.look_at(QgsRectangle(0, 0, 10, 10))
    assert app.run.estimate.text() == "The area is outside the imagery." and not app.run.start.isEnabled()


def test_unloading_in_mid_run_leaves_no_process_and_settings_are_remembered(app, town):
    app.add(town.raster)
    app.choose(app.run.detail, "fine")
    app.press(app.run.start)
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None, timeout=120_000)
    from mansard.plugin.client.tasks import Task

    pid = app.plugin.engine.worker.process.pid
    assert utils.unloadPlugin("mansard")
    app.qtbot.waitUntil(lambda: not Task.running)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert utils.loadPlugin("mansard") and utils.startPlugin("mansard")
    detail = utils.plugins["mansard"].dock.run.detail
    assert detail.currentData() == "fine"
    app.choose(detail, "main")
