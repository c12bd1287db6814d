import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from driver import features, matches
from qgis import processing
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelOutput,
    QgsProject,
)
from qgis.PyQt.QtGui import QImage

# Debian wraps the program in a script that passes it an option that it does not know.
QGIS_PROCESS = max(Path(sys.prefix, "bin").glob("qgis_process*"))


def refusal(parameters):
    feedback = QgsProcessingFeedback()
    with pytest.raises(QgsProcessingException):
        processing.run("mansard:roofs", parameters, feedback=feedback)
    return feedback.textLog()


def test_qgis_process_runs_the_zip_in_a_fresh_profile(plugin_zip, scene, tmp_path):
    with zipfile.ZipFile(plugin_zip) as zipped:
        zipped.extractall(tmp_path / "profiles/default/python/plugins")
    (tmp_path / "photos").mkdir()
    (picture := QImage(64, 48, QImage.Format.Format_RGB32)).fill(0)
    picture.save(str(tmp_path / "photos/dark.png"))
    options = {
        "env": {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)},
        "cwd": tmp_path,
        "capture_output": True,
        "text": True,
    }
    for arguments in (
        ["plugins", "enable", "mansard"],
        ["run", "mansard:roofs", "--", f"INPUT={scene.raster}", "OUTPUT=roofs.gpkg"],
        ["run", "mansard:windows", "--", "INPUT=photos", "OUTPUT=photos/survey.gpkg"],
    ):
        result = subprocess.run([QGIS_PROCESS, *arguments], **options)
        assert result.returncode == 0, result.stdout + result.stderr
    assert matches(scene.outlines, features(tmp_path / "roofs.gpkg", "buildings")) == 9
    (photo,) = features(tmp_path / "photos/survey.gpkg", "photos")
    assert (photo["path"], photo["status"]) == ("dark.png", "ok")


def test_results_load_styled_and_are_not_replaced_while_open(app, scene, tmp_path):
    box = scene.outlines[0].boundingBox()
    parameters = {
        "INPUT": str(scene.raster),
        "EXTENT": box,
        "DETAIL": "outline",
        "OUTPUT": str(tmp_path / "roofs.gpkg"),
    }
    processing.runAndLoadResults("mansard:roofs", dict(parameters))
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None)
    assert app.roof_controller.store.path == tmp_path / "roofs.gpkg" and len(app.shown("buildings")) == 1
    assert "open in this project" in refusal({**parameters, "OVERWRITE": True})
    QgsProject.instance().clear()
    assert "exists" in refusal(parameters)


def test_footprints_and_an_area_come_from_any_layer(app, scene, tmp_path):
    first = processing.run("mansard:roofs", {"INPUT": str(scene.raster), "OUTPUT": str(tmp_path / "first.gpkg")})
    area = processing.run("native:extenttolayer", {"INPUT": scene.outlines[2].boundingBox(), "OUTPUT": "memory:"})[
        "OUTPUT"
    ]
    area.setCrs(app.add(scene.raster).crs())
    parameters = {
        "INPUT": str(scene.raster),
        "FOOTPRINTS": first["BUILDINGS"],
        "AREA": area,
        "OUTPUT": "TEMPORARY_OUTPUT",
    }
    (building,) = features(processing.run("mansard:roofs", parameters)["OUTPUT"], "buildings")
    assert matches(scene.outlines[2:3], [building]) and building["footprint_source"] == "graph"


def test_a_model_feeds_the_buildings_to_the_next_algorithm(app, scene):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("points", "tests")
    roofs, points = (
        QgsProcessingModelChildAlgorithm("mansard:roofs"),
        QgsProcessingModelChildAlgorithm("native:centroids"),
    )
    roofs.setChildId("roofs")
    roofs.addParameterSources("INPUT", [source.fromStaticValue(str(scene.raster))])
    points.setChildId("points")
    points.addParameterSources("INPUT", [source.fromChildOutput("roofs", "BUILDINGS")])
    output = QgsProcessingModelOutput("middles")
    output.setChildId("points")
    output.setChildOutputName("OUTPUT")
    points.setModelOutputs({"middles": output})
    model.addChildAlgorithm(roofs)
    model.addChildAlgorithm(points)
    model.updateDestinationParameters()
    name = model.destinationParameterDefinitions()[0].name()
    assert processing.run(model, {name: "memory:"})[name].featureCount() == 9
