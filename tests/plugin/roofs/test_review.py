import pytest
from driver import features, polygon_layer
from qgis import utils
from qgis.core import QgsGeometry, QgsProject, QgsRectangle
from qgis.PyQt.QtCore import Qt


@pytest.fixture
def panel(app, scene):
    app.add(scene.raster)
    app.vectorize()
    app.choose(app.results.review.area.way, "layer")
    return app.results.review


def numbers(app, name):
    return {each["building_id"] for each in app.shown(name)}


def test_review_goes_least_confident_first_and_survives_reopening(app, panel, tmp_path):
    confidence = {each.id(): each["confidence"] for each in app.shown("buildings")}
    app.press(panel.toggle)
    app.canvas.activateWindow()
    app.qtbot.waitUntil(app.canvas.hasFocus)
    for key in Qt.Key.Key_R, Qt.Key.Key_A, Qt.Key.Key_N, Qt.Key.Key_E:
        app.qtbot.keyClick(app.canvas, key)
    order = panel.review.visited
    assert [confidence[fid] for fid in order] == sorted(confidence.values())[:4]
    assert app.canvas.mapTool() is app.results.tools["Edit"] and panel.caption.text().startswith("7 left")
    project = QgsProject.instance()
    assert project.write(str(tmp_path / "work.qgz"))
    project.clear()
    assert not app.run.outcome.text() and not panel.caption.text()
    assert app.roof_controller.store is None and project.read(str(tmp_path / "work.qgz"))
    verdicts = {each.id(): each["review"] for each in app.shown("buildings") if each["review"]}
    assert verdicts == {order[0]: "rejected", order[1]: "accepted"}
    assert numbers(app, "faces") == set(confidence) - {order[0]}
    app.press(panel.toggle)
    assert panel.review.visited == [order[2]]


def test_an_area_goes_nearest_next_and_becomes_complete_for_training(app, panel, scene):
    middles = {each.id(): each.geometry().boundingBox().center() for each in app.shown("buildings")}
    app.results.least.setValue(100)
    app.choose(panel.area.way, "view")
    app.press(panel.toggle)
    review = panel.review
    for left in range(9, 0, -1):
        assert panel.caption.text().startswith(f"{left} left")
        here = middles.pop(review.visited[-1])
        app.press(panel.buttons["A"])
        assert not middles or review.visited[-1] == min(middles, key=lambda fid: here.distance(middles[fid]))
    assert "finished" in panel.caption.text()
    form = app.dock.train.roofs
    app.choose(form.detail, "outline")
    app.dock.tabs.setCurrentIndex(2)
    complete = form.complete.area(app.run.layer())
    assert form.complete.way.currentText() == "Reviewed areas" and form.detail.currentData() == "main"
    assert all(complete.contains(outline) for outline in scene.outlines)
    QgsProject.instance().clear()
    assert form.complete.way.currentText() == "Nowhere"


def test_skipped_buildings_come_round_again_and_one_beside_the_area_does_not_count(app, panel):
    buildings = [each.geometry() for each in app.shown("buildings")]
    slanted = max(buildings, key=lambda each: sum(each.centroid().asPoint()))
    box = slanted.boundingBox()
    view = QgsRectangle(box.xMinimum() - 200, box.yMinimum() - 200, box.xMinimum() + 0.1, box.yMinimum() + 0.1)
    area = polygon_layer([QgsGeometry.fromRect(view)])
    inside = sum(each.intersects(QgsGeometry.fromRect(view)) for each in buildings)
    assert inside and not slanted.intersects(QgsGeometry.fromRect(view))
    area.selectAll()
    utils.iface.setActiveLayer(area)
    app.choose(panel.area.way, "selection")
    app.press(panel.toggle)
    app.press(panel.buttons["N"])
    for left in range(inside, 0, -1):
        assert panel.caption.text().startswith(f"{left} left")
        app.press(panel.buttons["A"])
    assert "finished" in panel.caption.text()


def test_a_box_accepts_what_waits_in_it_as_one_step(app, panel, scene):
    app.use("Reject")
    app.click(scene.outlines[0].pointOnSurface())
    box = QgsGeometry.unaryUnion(scene.outlines[:3]).boundingBox()
    app.use("Accept")
    app.drag((box.xMinimum(), box.yMinimum()), (box.xMaximum(), box.yMaximum()))
    assert sorted(each["review"] for each in app.shown("buildings") if each["review"]) == ["accepted"] * 2 + [
        "rejected"
    ]
    app.press(app.results.undo)
    assert [each["review"] for each in app.shown("buildings") if each["review"]] == ["rejected"]


def test_a_users_filter_and_ours_hold_together(app, panel, scene):
    app.use("Reject")
    app.click(scene.outlines[0].pointOnSurface())
    standing, faces = numbers(app, "faces"), app.layer("faces")
    large = [each for each in features(app.roof_controller.store.path, "faces") if each["area_m2"] > 30]
    old = "building_id IN (SELECT building_id FROM buildings WHERE review IN ('accepted') OR (review IS NULL AND 1))"
    for typed in "area_m2 > 30 OR area_m2 < 0", f"{faces.subsetString()} AND area_m2 > 30", f"{old} AND area_m2 > 30":
        faces.setSubsetString(typed)
        app.settle()
        app.results.least.setValue(100)
        assert not app.shown("faces")
        app.results.least.setValue(0)
        assert {each.id() for each in app.shown("faces")} == {f.id() for f in large if f["building_id"] in standing}
    faces.setSubsetString("")
    app.settle()
    assert numbers(app, "faces") == standing and len(standing) == 8
