from collections import Counter

import pytest
from driver import features, polygon_layer
from qgis import processing
from qgis.core import QgsGeometry, QgsProcessingException, QgsProject


def cadastre(scene):
    """It lacks two houses, has one beyond the imagery, and is 3 m off."""
    shapes = [QgsGeometry(outline) for outline in [*scene.outlines[2:], scene.outlines[0]]]
    for shape, east in zip(shapes, [3] * 7 + [500]):
        shape.translate(east, 0)
    return polygon_layer(shapes)


def test_the_panel_compares_and_reviews(app, scene):
    app.add(scene.raster)
    app.vectorize()
    panel = app.dock.compare
    panel.reference.setLayer(cadastre(scene))
    app.press(panel.start)
    app.settle()
    assert not app.errors and "2 new, 0 gone, 0 changed, 7 the same. 1 unseen" in panel.outcome.text()
    assert {each["owner"] for each in app.shown("changes") if each["change"] != "new"} == {"O'Neil"}

    def verdicts():
        return Counter(each["review"] for each in app.shown("changes") if each["review"])

    app.press(panel.review.toggle)
    assert "2 left. This one: new" in panel.review.caption.text()
    assert any(app.canvas.extent().contains(outline.boundingBox()) for outline in scene.outlines[:2])
    for key in "RU":
        app.press(panel.review.keys.buttons[key])
    assert not verdicts()
    for key in "AR":
        app.press(panel.review.keys.buttons[key])
    assert verdicts() == {"accepted": 1, "rejected": 1} and "No change waits" in panel.review.caption.text()
    QgsProject.instance().clear()
    assert not panel.review.toggle.isEnabled() and not panel.outcome.text()


def test_processing_compares_with_footprints_or_an_earlier_run(app, scene, tmp_path):
    def roofs(name, **more):
        return processing.run("mansard:roofs", {"INPUT": str(scene.raster), "OUTPUT": str(tmp_path / name), **more})

    def kinds(reference):
        parameters = {"INPUT": today, "REFERENCE": reference, "OUTPUT": "TEMPORARY_OUTPUT", "LOAD": False}
        result = processing.run("mansard:compare", parameters)
        return Counter(each["change"] for each in features(result["OUTPUT"], "changes"))

    today = roofs("today.gpkg")["BUILDINGS"]
    assert kinds(cadastre(scene)) == {"new": 2, "same": 7, "unseen": 1}
    assert kinds(roofs("earlier.gpkg", EXTENT=scene.outlines[0].boundingBox())["BUILDINGS"]) == {"same": 1, "unseen": 8}
    with pytest.raises(QgsProcessingException):
        kinds(today)
