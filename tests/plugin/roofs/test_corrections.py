import pytest
from driver import PARTS, RIGHT, features, matches
from osgeo import gdal
from qgis.core import QgsCoordinateTransform, QgsGeometry, QgsLineString, QgsProject, QgsVector
from qgis.PyQt.QtCore import Qt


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
    return lambda: app.building(1)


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
    assert old in ridge_of(roof()).asPolyline() and app.shown("buildings")[0]["review"] == "accepted"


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


def test_a_drawn_roof_stops_at_a_reviewed_neighbour(app, roof):
    neighbour = roof()["buildings"][0].geometry()
    x, y = neighbour.centroid().asPoint()
    app.results.least.setValue(100)
    app.use("Draw")
    for corner in (x, y - 2), (x + 14, y - 2), (x + 14, y + 2), (x, y + 2):
        app.click(corner)
    app.click((x, y), RIGHT)
    drawn = app.building(2)
    assert drawn["buildings"][0]["source"] == "drawn" and len(app.shown("buildings")) == 2
    assert drawn["buildings"][0].geometry().intersection(neighbour).area() < 1e-6
    assert_tiled(drawn)


def test_notes_outlast_a_drag_and_its_undo_and_redo(app, roof):
    app.add_notes()
    before, corner = app.contents(), ridge_of(roof()).asPolyline()[0]
    notes = {key: values for key, (_, values) in app.contents(["note"]).items()}
    app.use("Edit")
    app.drag(corner, (corner.x() + 1, corner.y() + 1))
    assert {key: values for key, (_, values) in app.contents(["note"]).items()} == notes and app.contents() != before
    app.press(app.results.undo)
    assert app.contents() == before
    with app.editing("faces") as faces:
        faces.changeAttributeValue(1, faces.fields().indexOf("note"), "typed in between")
    for button in app.results.redo, app.results.undo:
        app.press(button)
        assert roof()["faces"][0]["note"] == "typed in between" and not app.errors


def test_each_tool_takes_three_clicks_at_most_and_undoes_in_one_step(app, roof):
    ridge, outline = ridge_of(roof()), roof()["buildings"][0].geometry()
    (a, b), middle = ridge.asPolyline(), ridge.centroid().asPoint()
    along = (b - a).normalized()
    across = along.perpVector()

    def step(tool, *clicks):
        before = app.contents()
        app.use(tool)
        for click in clicks:
            app.click(*click)
        after = app.contents()
        app.press(app.results.undo)
        assert app.contents() == before != after and not app.errors
        app.press(app.results.redo)
        assert app.contents() == after
        return counts(app)[:2]

    assert step("Split", [middle + across * 2], [middle - across * 2], [middle, RIGHT]) == [2, 6]
    assert step("Merge", [middle + along + across], [middle - along + across]) == [1, 6]
    assert step("Join", [middle + along + across], [middle - along + across]) == [1, 5]
    assert step("Reread", [middle + across]) == [1, 4]
    assert roof()["buildings"][0].geometry().symDifference(outline).area() < 0.01
    assert step("Reject", [middle + across]) == [1, 0]
    assert step("Reject", [middle + across]) == [1, 4]
    corner = outline.asPolygon()[0][0]
    app.use("Edit")
    app.drag(corner, corner + along + across)
    step("Square", [middle + across])
    squared = roof()["buildings"][0]
    assert squared.geometry().orientedMinimumBoundingBox()[1] == pytest.approx(squared.geometry().area(), 1e-3)
    assert squared["shape"] == "hipped" and all(face["aspect"] >= 0 for face in roof()["faces"])
    assert_tiled(roof())


def test_after_a_split_with_the_tool_of_qgis_both_halves_are_whole_buildings(app, roof):
    ridge = ridge_of(roof())
    (a, b), middle = ridge.asPolyline(), ridge.centroid().asPoint()
    across, area = (b - a).normalized().perpVector() * 30, roof()["buildings"][0]["area_m2"]
    with app.editing("buildings") as layer:
        layer.splitFeatures(QgsLineString([middle + across, middle - across]), True, False)
    assert counts(app)[:2] == [2, 6] and "rebuilt" in app.remarks[0]
    app.use("Edit")
    app.drag(a, (a.x() + 0.7, a.y() + 0.7))
    assert sum(each["area_m2"] for each in app.shown("buildings")) == pytest.approx(area, abs=0.1) and not app.errors
    for number in 1, 2:
        assert_tiled(app.building(number))


def test_a_pitch_typed_in_the_table_gives_the_sloped_area(app, roof):
    with app.editing("faces") as layer:
        layer.changeAttributeValue(1, layer.fields().indexOf("pitch"), 60)
    face = roof()["faces"][0]
    assert face["pitch_source"] == "user" and face["sloped_area_m2"] == pytest.approx(2 * face["area_m2"], abs=0.02)


def test_a_file_that_ogr2ogr_reprojected_and_promoted_can_be_corrected(app, roof, tmp_path):
    middle, area, path = ridge_of(roof()).centroid().asPoint(), roof()["buildings"][0]["area_m2"], tmp_path / "new.gpkg"
    gdal.VectorTranslate(
        str(path), str(app.roof_controller.store.path), options="-t_srs EPSG:4326 -nlt PROMOTE_TO_MULTI"
    )
    app.roof_controller.open(path)
    corner = roof()["corners"][0].geometry().asGeometryCollection()[0]
    corner.transform(
        QgsCoordinateTransform(app.roof_controller.store.crs, app.run.layer().crs(), QgsProject.instance())
    )
    app.use("Edit")
    app.drag(corner, corner.asPoint() + QgsVector(0.6, 0.6))
    app.use("Split")
    for click in [middle + QgsVector(1, 1)], [middle - QgsVector(1, 1)], [middle, RIGHT]:
        app.click(*click)
    halves = features(path, "buildings")
    assert len(app.roof_controller.store.done) == 2 and not app.errors and not app.remarks
    assert [half.geometry().isMultipart() for half in halves] == [True, True]
    assert sum(half["area_m2"] for half in halves) == pytest.approx(area, rel=0.1)
