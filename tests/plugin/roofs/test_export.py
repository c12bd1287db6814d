"""Exports and the 3D layer, from the panel and from Processing."""

import csv
import json

import pytest
from driver import features
from qgis import processing, utils
from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsProject
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFileDialog


@pytest.fixture
def roofs(app, scene, tmp_path):
    app.add(scene.raster)
    app.run.output.setFilePath(str(tmp_path / "roofs.gpkg"))
    return app.vectorize()


@pytest.fixture
def menu(app, roofs):
    from mansard.plugin.roofs.exporting.menu import ExportMenu

    return app.dock.findChild(ExportMenu)


def reject(app, number):
    from mansard.plugin.roofs.review import judge

    with app.roof_controller.changing():
        judge(app.roof_controller.store, app.building(number)["buildings"], "rejected")


def export(app, menu, monkeypatch, output):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(output), ""))
    app.press(menu.export)
    app.choose(menu.dialog.format, "".join(output.suffixes))
    menu.dialog.accept()
    app.settle()
    assert not app.errors, (app.errors[0], app.errors[0].log)
    return output.read_text("utf-8-sig")


def test_the_panel_and_processing_export_what_is_in_the_open_file(app, menu, roofs, tmp_path, monkeypatch):
    count, opened = len(features(roofs, "buildings")), []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    reject(app, 1)
    rows = list(csv.DictReader(export(app, menu, monkeypatch, tmp_path / "a.csv").splitlines()))
    assert [int(row["building_id"]) for row in rows] == list(range(2, count + 1))
    assert "scène 屋.tif" in rows[0]["made_by"]

    (faces,) = QgsProject.instance().mapLayersByName("faces")
    faces.selectByExpression("building_id = 2")
    page = export(app, menu, monkeypatch, tmp_path / "a.html")
    assert page.count("<section") == page.count("data:image/jpeg") == len(opened) == 1

    options = {"INPUT": str(roofs), "OUTPUT": str(output := tmp_path / "a.city.json"), "BUILDINGS": "2, 3"}
    with pytest.raises(QgsProcessingException, match="No face has a pitch"):
        processing.run("mansard:export", options, feedback=QgsProcessingFeedback())
    assert processing.run("mansard:export", {**options, "PITCH": 30, "EAVE_HEIGHT": 4}) == {"OUTPUT": str(output)}
    assert list(json.loads(output.read_text("utf-8"))["CityObjects"]) == ["building-2", "building-3"]
    processing.run("mansard:export", {**options, "OUTPUT": str(tmp_path / "b.html"), "UNITS": "feet"})
    page = (tmp_path / "b.html").read_text("utf-8")
    assert page.count("data:image/jpeg") == 2 and "ft²" in page


def test_the_3d_layer_has_roofs_and_walls_and_follows_an_edit(app, menu, roofs, monkeypatch):
    """Off screen there is no OpenGL, so the view itself is not opened."""
    shown = []
    monkeypatch.setattr("mansard.plugin.roofs.exporting.menu.show_in_3d", lambda *arguments: shown.append(arguments))
    app.press(menu.view)
    menu.dialog_3d.pitch.setText("9/12")
    menu.dialog_3d.eaves.setValue(5)
    menu.dialog_3d.accept()
    app.settle()
    ((iface, layer),), count = shown, len(features(roofs, "buildings"))
    heights = {round(vertex.z()) for feature in layer.getFeatures() for vertex in feature.geometry().vertices()}
    assert iface is utils.iface and layer.renderer3D() and layer.featureCount() == 2 * count
    assert min(heights) == 0 and 5 in heights and max(heights) > 6
    reject(app, 1)
    app.qtbot.waitUntil(lambda: {each["building_id"] for each in layer.getFeatures()} == set(range(2, count + 1)))
    assert not app.errors
