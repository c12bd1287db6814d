import csv
import shutil

import pytest
from driver import features, full_disk
from qgis import processing
from qgis.core import (
    QgsPointXY,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QWheelEvent
from qgis.PyQt.QtWidgets import QApplication, QFileDialog
from viewing import NO_BUTTON, PLAIN, on_map, windows

SKY = [(20, 20), (20, 120), (90, 120), (90, 20)]


def test_a_folder_becomes_photos_on_the_map(app, tab, street, tmp_path):
    photos = shutil.copytree(street.photos, tmp_path / "photos")
    tab.run.footprints.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(street.footprints, "footprints")))
    tab.run.photos.setFilePath(str(photos))
    app.press(tab.run.start)
    app.settle()
    assert (
        not app.errors
        and tab.controller.survey.path == photos / "photos windows.gpkg"
        and "3 tied to a wall" in tab.run.outcome.text()
    )
    assert [wall["name"] for wall in app.shown("facades")] == ["school", "school", "school", "depot"] and len(
        app.shown("photos")
    ) == 5
    needs = [tab.results.photos.topLevelItem(at).text(2) for at in range(5)]
    assert needs == ["assess", "assess", "place", "unreadable", "assess"]
    assert app.canvas.mapTool() is tab.results.tools["Open"] and app.roof_controller.store is None
    tab.run.output.setFilePath("w.gpkg")
    app.press(tab.run.start)
    tab.run.output.setFilePath("")
    assert "exists already" in str(app.errors[0])


def test_a_cone_points_along_the_heading(app, path):
    def colour(*offset):
        app.canvas.refreshAllLayers()
        app.qtbot.wait(100)
        app.canvas.waitWhileRendering()
        centre = app._pixel(on_map(app, features(path, "photos")[0]))
        return app.canvas.viewport().grab().toImage().pixelColor(centre + QPoint(*offset))

    assert colour(4, -20).red() < 220 < colour(4, -20).blue() and colour(-4, 20) == QColor("white")


def test_windows_are_assessed_and_the_photo_counts_them(app, tab, path, hand):
    first, second, *rest = windows(path).values()
    hand.click(first.geometry().centroid())
    hand.do("Damaged")
    hand.click(second.geometry().centroid())
    hand.do("Missing")
    assert not hand.view.selection
    photo = app.shown("photos")[0]
    assert (photo["intact"], photo["damaged"], photo["missing"], photo["reviewed"]) == (0, 1, 1, 0)
    hand.do("The rest intact")
    hand.viewer.reviewed.click()
    app.settle()
    photo = app.shown("photos")[0]
    assert photo["intact"] == len(rest) and photo["reviewed"] and tab.results.photos.topLevelItem(0).text(2) == "✓"
    for _ in range(3):
        hand.do("Undo")
    conditions = [window["condition"] for window in windows(path).values()]
    assert conditions == ["damaged"] + ["unassessed"] * (len(rest) + 1) and not app.shown("photos")[0]["reviewed"]
    hand.drag((1, 1), (1199, 899), Qt.KeyboardModifier.ShiftModifier)
    assert hand.view.selection == set(windows(path)) and not app.errors


def test_corners_are_dragged_and_windows_added_and_deleted(app, path, hand):
    before = windows(path)
    key, window = next(iter(before.items()))
    corner, _, opposite, *_ = ((point.x(), point.y()) for point in window.geometry().vertices())
    hand.drag(corner, (corner[0] - 15, corner[1] - 15))
    moved = windows(path)[key]
    assert moved["source"] == "edited" and moved.geometry().vertexAt(0).x() == pytest.approx(corner[0] - 15, abs=2)
    hand.drag(opposite, (corner[0] + 5, corner[1] + 5))
    assert "inwards" in str(app.errors.pop()) and windows(path)[key].geometry().equals(moved.geometry())
    hand.do("Add")
    for point in SKY[2], SKY[0], SKY[3], SKY[1]:
        hand.click(point)
    (drawn,) = (window for key, window in windows(path).items() if key not in before)
    assert (drawn["source"], drawn["condition"]) == ("drawn", "unassessed") and drawn["wall"] >= 1
    assert [n for p in drawn.geometry().asPolygon()[0][:4] for n in p] == pytest.approx(sum(SKY, ()), abs=2)
    assert app.shown("photos")[0]["windows"] == len(before) + 1
    hand.do("Delete")
    assert set(windows(path)) == set(before)
    hand.do("Undo")
    assert windows(path)[drawn.id()].attributes() == drawn.attributes()
    hand.do("Undo")
    hand.do("Undo")
    assert [each.attributes() for each in windows(path).values()] == [each.attributes() for each in before.values()]
    hand.do("Redo")
    assert windows(path)[key]["source"] == "edited" and not app.errors


def test_the_viewer_zooms_pans_and_shows_every_kind_of_photo(app, tab, path, hand, tmp_path):
    at, scale = QPointF(hand.pixel((50, 50))), hand.view.view_from_photo.m11()
    wheel = QWheelEvent(at, at, QPoint(), QPoint(0, 480), NO_BUTTON, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(hand.view, wheel)
    assert hand.view.view_from_photo.m11() > 2 * scale and (hand.pixel((50, 50)) - at.toPoint()).manhattanLength() < 4
    target = hand.pixel((70, 60))
    hand.drag((50, 50), (70, 60))
    assert (hand.pixel((50, 50)) - target).manhattanLength() < 3 and not tab.controller.survey.done
    hand.viewer.save_rectified(tmp_path / "wall.png")
    app.settle()
    assert QImage(str(tmp_path / "wall.png")).width() > 300
    hand.do("Previous")
    assert "HEIC" in hand.viewer.windowTitle() and hand.view.has_picture()
    hand.do("Previous")
    assert not hand.view.has_picture() and not hand.viewer.reviewed.isEnabled()
    QgsProject.instance().clear()
    assert not hand.viewer.isVisible() and tab.controller.survey is None and not app.errors


def test_a_photo_without_tags_is_placed_aimed_and_tied(app, tab, street, path):
    from mansard.plugin.facades.placing import place

    tab.run.footprints.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(street.footprints, "footprints")))
    tab.results.photos.setCurrentItem(tab.results.photos.topLevelItem(2))
    first = features(path, "photos")[0]
    assert not tab.results.buttons["Aim"].isEnabled()
    app.press(tab.results.buttons["Place"])
    app.click(on_map(app, first, 60, 38))
    app.click(on_map(app, first, 0, 38))
    photo, wall = features(path, "photos")[2], features(path, "facades")[-1]
    assert on_map(app, photo) == pytest.approx(on_map(app, first, 60, 38), abs=2)
    assert photo["heading"] == pytest.approx(270, abs=2)
    assert (wall["photo_id"], wall["name"], wall["aspect"]) == (3, "school", 90)
    walls = len(features(path, "facades"))
    for button, is_placed in (tab.results.undo, False), (tab.results.redo, True):
        app.press(button)
        app.press(button)
        app.settle()
        assert features(path, "photos")[2].geometry().isEmpty() != is_placed
        assert len(features(path, "facades")) == walls - (not is_placed)
    place(tab.controller, QgsPointXY(-94.3, 39.1))
    app.settle()
    assert len(features(path, "facades")) == walls - 1 and not app.errors


def test_the_report_and_the_table_carry_the_assessments(app, tab, path, monkeypatch):
    from mansard.plugin.facades.corrections import assess

    assess(tab.controller, set(list(windows(path))[:2]), "damaged")
    for button, name in (
        (tab.results.report.click, "page"),
        (tab.results.exports["Table of photos…"].trigger, "table.csv"),
    ):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(path.with_name(name)), ""))
        button()
        app.settle()
    page = path.with_name("page.html").read_text("utf-8")
    assert page.count('<polygon class="damaged"') == 2 and page.count("data:image/jpeg") == 4
    first = next(csv.DictReader(path.with_name("table.csv").read_text("utf-8-sig").splitlines()))
    assert (first["path"], first["damaged"], first["share_damaged"]) == ("1 school.JPG", "2", "1.0") and not app.errors


def test_processing_loads_styled_layers_and_replaces_nothing(app, tab, street, tmp_path):
    parameters = {"INPUT": str(street.photos / "dag två"), "OUTPUT": str(tmp_path / "w.gpkg")}
    processing.runAndLoadResults("mansard:windows", {**parameters, "REPORT": str(tmp_path / "r.html")})
    app.qtbot.waitUntil(lambda: tab.controller.survey is not None)
    assert tab.controller.photo["path"].endswith("HEIC") and (tmp_path / "r.html").exists()
    with pytest.raises(QgsProcessingException):
        processing.run("mansard:windows", {**parameters, "OVERWRITE": True})


def test_a_temporary_survey_is_kept_and_its_walls_get_the_footprints_fields_later(app, tab, street):
    from mansard.plugin.facades.placing import aim

    parameters = {"INPUT": str(street.photos / "dag två"), "OUTPUT": "TEMPORARY_OUTPUT"}
    output = processing.runAndLoadResults("mansard:windows", parameters)["OUTPUT"]
    app.qtbot.waitUntil(lambda: tab.controller.survey is not None)
    assert not output.startswith(QgsProcessingUtils.tempFolder())
    tab.run.footprints.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(street.footprints, "footprints")))
    at = tab.controller.photo.geometry().asPoint()
    aim(tab.controller, QgsPointXY(at.x(), at.y() - 0.001))
    app.settle()
    (wall,) = app.shown("facades")
    assert (wall["name"], wall["footprint_aspect"]) == ("depot", 7) and not app.errors


def test_a_photo_from_another_continent_costs_the_others_no_wall(app, street, tmp_path):
    utm = {"INPUT": street.footprints, "TARGET_CRS": "EPSG:32633", "OUTPUT": "memory:"}
    footprints = processing.run("native:reprojectlayer", utm)["OUTPUT"]
    photos = shutil.copytree(street.photos / "dag två", tmp_path / "photos")
    shutil.copy(street.photos.with_name("abroad.jpg"), photos)
    processing.run(
        "mansard:windows", {"INPUT": str(photos), "FOOTPRINTS": footprints, "OUTPUT": str(photos / "w.gpkg")}
    )
    assert [wall["name"] for wall in features(photos / "w.gpkg", "facades")] == ["depot"]


def test_a_run_outlasts_a_full_disk_a_killed_engine_and_its_footprints(app, tab, street, tmp_path):
    photos = shutil.copytree(street.photos, tmp_path / "photos")
    tab.run.photos.setFilePath(str(photos))
    output, engine = photos / "photos windows.gpkg", app.warm_engine()
    with full_disk(100, engine.pid):
        app.press(tab.run.start)
        app.settle()
    assert "disk full" in str(app.errors.pop()) and not output.exists()
    app.press(tab.run.start)
    app.qtbot.waitUntil(lambda: tab.run.progress.bar.value() > 0, timeout=60_000)
    engine.kill()
    app.settle()
    assert "stopped unexpectedly" in str(app.errors.pop()) and not output.exists()
    tab.run.footprints.setLayer(QgsProject.instance().addMapLayer(QgsVectorLayer(street.footprints, "footprints")))
    app.press(tab.run.start)
    QgsProject.instance().removeAllMapLayers()
    app.settle()
    assert len(features(output, "windows")) == len(features(photos / "w.gpkg", "windows")) and not app.errors
    assert len(features(output, "buildings")) == 2 and not list(photos.glob(".mansard*"))


def test_of_two_runs_on_one_output_the_second_is_refused(app, tab, street, tmp_path):
    photos = shutil.copytree(street.photos / "dag två", tmp_path / "photos")
    tab.run.photos.setFilePath(str(photos))
    app.press(tab.run.start)
    app.qtbot.waitUntil(app.plugin.engine.is_busy)
    with pytest.raises(QgsProcessingException):
        processing.run("mansard:windows", {"INPUT": str(street.photos), "OUTPUT": str(photos / "photos windows.gpkg")})
    app.settle()
    assert len(app.shown("photos")) == 1 and not app.errors


def test_an_assessment_that_cannot_be_saved_says_so(app, tab, path):
    from mansard.plugin.facades.corrections import assess

    before = [window.attributes() for window in windows(path).values()]
    with full_disk(2_000):
        assess(tab.controller, set(windows(path)), "damaged")
    assert "disk full" in str(app.errors.pop()) and not tab.controller.survey.done
    assert [window.attributes() for window in tab.controller.windows] == before
    assess(tab.controller, set(windows(path)), "damaged")
    app.settle()
    assert app.shown("photos")[0]["damaged"] == len(before) and not app.errors
