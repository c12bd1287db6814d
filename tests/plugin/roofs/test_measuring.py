import math
import subprocess

import pytest
from driver import ENGINE_PYTHON, RIGHT, features
from qgis import processing
from qgis.core import (
    QgsExpressionContextUtils,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRenderContext,
    QgsVectorLayer,
)

RENDER = """
import sys
from mansard.engine.synthetic.heights import render_surface
from mansard.engine.synthetic.scene import render_scene
render_surface(sys.argv[1], render_scene(sys.argv[1], (1, 1), 1, seed=3), [30] * 9)
"""


@pytest.fixture(scope="module")
def dsm(tmp_path_factory):
    from mansard.plugin.client.processes import clean_environment

    path = tmp_path_factory.mktemp("heights") / "dsm.tif"
    subprocess.run([ENGINE_PYTHON, "-I", "-c", RENDER, path], env=clean_environment(), check=True)
    return path


@pytest.fixture
def roof(app, scene):
    """A function that returns the features of the one roof in the results, which is gabled."""
    app.add(scene.raster)
    outline = scene.outlines[scene.kinds.index("gabled")]
    app.look_at(outline.boundingBox().scaled(2))
    app.use("Add")
    app.click(outline.centroid())
    return lambda layer, name=None: [each[name] if name else each for each in app.building(1)[layer]]


def choose(app, menu, text):
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().startswith(text)).trigger()
    menu.hide()
    app.settle()


def legend(layer):
    """For each feature, the labels of the rules that draw it."""
    context, rules = QgsRenderContext(), layer.renderer().rootRule().children()
    context.expressionContext().appendScopes(QgsExpressionContextUtils.globalProjectLayerScopes(layer))
    layer.renderer().startRender(context, layer.fields())
    labels = [[rule.label() for rule in rules if rule.isFilterOK(each, context)] for each in layer.getFeatures()]
    layer.renderer().stopRender(context)
    return labels


def test_clicks_correct_an_aspect_and_a_role(app, roof):
    before, face = app.contents(), roof("faces")[0]
    middle = face.geometry().centroid()
    rake = min((e.geometry() for e in roof("edges") if e["role"] == "rake"), key=middle.distance)
    assert sorted(legend(app.layer("edges"))) == [["Eave"]] * 2 + [["Rake"]] * 4 + [["Ridge"]]
    app.use("Aspect")
    app.click(QgsGeometry.fromPolylineXY([rake.centroid().asPoint(), middle.asPoint()]).interpolate(0.6))
    assert (roof("faces", "aspect")[0] - face["aspect"]) % 180 == pytest.approx(90, abs=5)
    assert roof("faces", "aspect_source") == ["user", "imagery"] and "step" in roof("edges", "role")
    app.click(middle, RIGHT)
    flat, sloping = legend(app.layer("faces"))
    assert flat == ["Flat"] and sloping[1:] == ["Downhill"]
    app.use("Role")
    app.click(rake.centroid())
    choose(app, app.results.tools["Role"].menu, "Valley")
    (edge,) = (each for each in roof("edges") if each["role_source"] == "user")
    assert edge["role"] == "valley" and edge.geometry().equals(rake) and not app.errors
    for _ in range(3):
        app.press(app.results.undo)
    assert app.contents() == before


def test_a_building_shows_however_its_verdict_is_typed(app, roof):
    (layer := app.layer("buildings")).startEditing()
    layer.addAttribute(QgsVectorLayer("None?field=review:string", "", "memory").fields()[0])
    fid, fields = roof("buildings")[0].id(), layer.fields()
    layer.changeAttributeValue(fid, fields.indexOf("source"), None)
    for typed, label in (None, "To review"), (" Rejected", "Rejected"), ("Accepted", "Accepted or edited"):
        layer.changeAttributeValue(fid, fields.indexOf("review"), typed)
        assert legend(layer) == [[label]]
    layer.rollBack()


def test_a_typed_pitch_for_a_face_a_building_and_all(app, roof):
    row, middle = app.results.measures, roof("faces")[0].geometry().centroid()
    app.use("Pitch")
    row.pitch.setText("12/12")
    app.click(middle)
    row.pitch.setText("20")
    choose(app, row.all.menu(), "Faces that")
    assert roof("faces", "pitch") == [45, 20] and "2 typed" in app.remarks[-1]
    row.pitch.setText("60°")
    app.click(middle, RIGHT)
    assert roof("buildings", "sloped_area_m2")[0] == pytest.approx(2 * roof("buildings", "area_m2")[0], 1e-3)
    row.pitch.setText("steep")
    choose(app, row.all.menu(), "All faces")
    assert "6/12" in str(app.errors.pop()) and roof("faces", "pitch") == [60, 60]


def test_heights_from_a_layer_in_the_panel_and_in_processing(app, roof, dsm, tmp_path):
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(str(dsm), "surface"))
    options = {"INPUT": app.layer("faces"), "ELEVATION": layer, "LOAD": False, "OUTPUT": str(tmp_path / "copy.gpkg")}
    copy = processing.run("mansard:measure", options)["OUTPUT"]
    assert not any(roof("faces", "pitch"))
    choose(app, app.results.measures.heights.menu(), "From surface")
    assert (
        roof("faces", "pitch") == [each["pitch"] for each in features(copy, "faces")] == pytest.approx([30, 30], abs=1)
    )
    (building,), width = roof("buildings"), roof("buildings", "area_m2")[0] / max(roof("edges", "length_m"))
    assert building["ridge_height_m"] - building["eave_height_m"] == pytest.approx(
        width / 2 * math.tan(math.pi / 6), 0.1
    )
    app.press(app.results.undo)
    assert not any(roof("faces", "pitch"))
