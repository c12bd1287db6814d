import pytest
from driver import RIGHT, features, matches
from qgis.core import QgsGeometry, QgsProject
from qgis.PyQt.QtCore import Qt

PARTS = "buildings", "faces", "edges", "corners"


def counts(app):
    return [len(app.shown(name)) for name in PARTS]


def assert_tiled(building):
    outline, faces = building["buildings"][0], [face.geometry() for face in building["faces"]]
    assert outline["faces"] == len(faces) and all(face.isGeosValid() for face in faces)
    assert QgsGeometry.unaryUnion(faces).symDifference(outline.geometry()).area() < 1e-6
    assert sum(face.area() for face in faces) == pytest.approx(outline["area_m2"], rel=0.002)


@pytest.fixture
def roof(app, scene):
    """A function that returns the features of the one roof in the results: a hipped one, added by a click."""
    app.add(scene.raster)
    outline = scene.outlines[scene.kinds.index("hipped")]
    app.look_at(outline.boundingBox().scaled(2))
    app.use("Add")
    app.click(outline.centroid())
    assert not app.errors and counts(app) == [1, 4, 9, 6]
    return lambda: app.roof_controller.store.building(1)


def ridge_of(building):
    border = QgsGeometry(building["buildings"][0].geometry().constGet().boundary())
    return next(edge.geometry() for edge in building["edges"] if edge.geometry().distance(border) > 1)


def test_a_click_and_a_box_add_roofs_and_undo_takes_them_back(app, scene):
    app.add(scene.raster)
    app.use("Add")
    app.click(scene.outlines[0].pointOnSurface())
    box = scene.outlines[1].boundingBox().buffered(1.5)
    app.drag((box.xMinimum(), box.yMinimum()), (box.xMaximum(), box.yMaximum()))
    assert matches(scene.outlines[:2], app.shown("buildings")) == 2 and not app.errors
    both = counts(app)
    app.click(scene.outlines[0].pointOnSurface())
    assert "already has a roof" in str(app.errors[0])
    app.qtbot.keyClick(app.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    app.press(app.results.undo)
    assert counts(app) == [0, 0, 0, 0]
    app.press(app.results.redo)
    app.press(app.results.redo)
    assert counts(app) == both


def test_a_corner_moves_in_every_face_and_edge(app, roof):
    old = ridge_of(roof()).asPolyline()[0]
    app.use("Edit")
    app.drag(old, (old.x() + 1, old.y() + 1))
    new = min((corner.geometry().asPoint() for corner in roof()["corners"]), key=old.distance)
    assert new.distance(old.x() + 1, old.y() + 1) < 0.1 and counts(app) == [1, 4, 9, 6]
    for name in "faces", "edges":
        assert (
            sum(any(new.distance(v.x(), v.y()) == 0 for v in part.geometry().vertices()) for part in roof()[name]) == 3
        )
    assert_tiled(roof())
    assert app.shown("buildings")[0]["review"] == "edited"
    app.press(app.results.undo)
    assert old in ridge_of(roof()).asPolyline() and not app.shown("buildings")[0]["review"]


def test_deleting_and_adding_edges_rebuilds_the_faces(app, roof):
    ridge = ridge_of(roof())
    app.use("Edit")
    app.click(ridge.centroid(), RIGHT)
    assert counts(app) == [1, 3, 8, 6]
    for end in ridge.asPolyline():
        app.click(end)
    assert counts(app) == [1, 4, 9, 6]
    eave = max((edge.geometry() for edge in roof()["edges"]), key=QgsGeometry.length)
    app.click(ridge.centroid())
    app.click(eave.centroid())
    assert counts(app) == [1, 5, 12, 8] and not app.errors
    assert_tiled(roof())


def test_a_drawn_roof_stops_at_its_neighbour(app, roof):
    neighbour = roof()["buildings"][0].geometry()
    x, y = neighbour.centroid().asPoint()
    app.results.least.setValue(100)
    app.use("Draw")
    for corner in (x, y - 2), (x + 14, y - 2), (x + 14, y + 2), (x, y + 2):
        app.click(corner)
    app.click((x, y), RIGHT)
    drawn = app.roof_controller.store.building(2)
    assert drawn["buildings"][0]["source"] == "drawn" and len(app.shown("buildings")) == 2
    assert drawn["buildings"][0].geometry().intersection(neighbour).area() < 1e-6
    assert_tiled(drawn)


def test_review_goes_least_confident_first_and_survives_reopening(app, scene, tmp_path):
    app.add(scene.raster)
    path = app.vectorize()
    app.press(app.results.review.toggle)
    order = list(app.results.review.queue)
    confidence = {building["building_id"]: building["confidence"] for building in features(path, "buildings")}
    assert [confidence[number] for number in order] == sorted(confidence.values())
    app.canvas.activateWindow()
    app.qtbot.waitUntil(app.canvas.hasFocus)
    for key in Qt.Key.Key_R, Qt.Key.Key_A, Qt.Key.Key_N, Qt.Key.Key_E:
        app.qtbot.keyClick(app.canvas, key)
    assert app.canvas.mapTool() is app.results.tools["Edit"] and app.results.review.position == 3
    project = QgsProject.instance()
    assert project.write(str(tmp_path / "work.qgz"))
    project.clear()
    assert app.roof_controller.store is None and project.read(str(tmp_path / "work.qgz"))
    verdicts = {
        building["building_id"]: building["review"] for building in app.shown("buildings") if building["review"]
    }
    assert verdicts == {order[0]: "rejected", order[1]: "accepted"}
    assert {face["building_id"] for face in app.shown("faces")} == set(order[1:])
    app.press(app.results.review.toggle)
    assert sorted(app.results.review.queue) == sorted(order[2:])
