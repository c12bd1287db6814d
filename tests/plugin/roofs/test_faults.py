"""A killed engine, a cancelled run and an unloaded plugin are in test_tab.py."""

import pytest
from driver import features, full_disk, matches, polygon_layer
from qgis import processing
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
)


def test_a_disk_that_is_full_for_the_engine_leaves_no_file(app, scene, tmp_path):
    app.add(scene.raster)
    app.run.output.setFilePath(str(tmp_path / "roofs"))
    with full_disk(100, app.warm_engine().pid):
        app.press(app.run.start)
        app.settle()
    assert "disk full" in str(app.errors.pop()) and not list(tmp_path.iterdir())


def test_a_disk_that_fills_in_mid_run_stops_it_and_claims_no_coverage(app, scene, tmp_path):
    app.add(scene.raster)
    app.run.output.setFilePath(str(path := tmp_path / "roofs.gpkg"))
    app.warm_engine()
    with full_disk(40_000):
        app.press(app.run.start)
        app.settle()
    assert "disk full" in str(app.errors.pop()) and app.run.outcome.text().startswith("Stopped")
    assert not features(path, "coverage")


def test_footprints_that_do_not_fit_on_the_disk_are_not_taken_for_fewer(app, scene):
    app.add(scene.raster)
    app.run.footprints.setLayer(polygon_layer(scene.outlines * 200))
    app.warm_engine()
    with full_disk(150_000):
        app.press(app.run.start)
        app.settle()
    assert "disk full" in str(app.errors.pop()) and app.roof_controller.store is None


def test_corrections_that_a_full_disk_cuts_short_say_so_and_lose_nothing(app, scene):
    app.add(scene.raster)
    app.vectorize()
    review, store = app.results.review, app.roof_controller.store
    store.allow_verdicts()
    before = app.contents()
    app.choose(review.area.way, "layer")
    app.press(review.toggle)
    with full_disk(2_000):
        app.press(review.buttons["A"])
    assert "disk full" in str(app.errors.pop()) and review.review.position == 0 and app.contents() == before
    app.use("Split")
    for room in range(10_000, 200_000, 60_000):
        with full_disk(room):
            app.roof_controller.edit("draw", scene.outlines[0].buffer(1, 1))
            app.settle()
        store.undo()
        assert app.contents() == before
    assert app.errors and all("disk full" in str(error) for error in app.errors)


def test_a_run_outlasts_its_layers(app, scene):
    app.add(scene.raster)
    app.run.footprints.setLayer(polygon_layer(scene.outlines))
    app.press(app.run.start)
    QgsProject.instance().removeAllMapLayers()
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None, timeout=60_000)
    path = app.roof_controller.store.path
    QgsProject.instance().clear()
    app.settle()
    assert matches(scene.outlines, features(path, "buildings")) == 9 and features(path, "coverage") and not app.errors


def test_of_two_runs_on_one_output_the_second_is_refused(app, scene, tmp_path):
    app.add(scene.raster)
    app.run.output.setFilePath(str(path := tmp_path / "roofs.gpkg"))
    app.press(app.run.start)
    app.qtbot.waitUntil(lambda: app.roof_controller.store is not None, timeout=60_000)
    with pytest.raises(QgsProcessingException):
        processing.run("mansard:roofs", {"INPUT": str(scene.raster), "OUTPUT": str(path), "OVERWRITE": True})
    app.settle()
    assert len(features(path, "buildings")) == 9 and not app.errors


@pytest.mark.parametrize("only_selected", [False, True])
def test_a_processing_run_outlasts_its_layers(app, scene, tmp_path, only_selected):
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("mansard:roofs")
    context, feedback, path = QgsProcessingContext(), QgsProcessingFeedback(), tmp_path / "roofs.gpkg"
    context.setProject(QgsProject.instance())
    footprints = polygon_layer(scene.outlines[:3])
    footprints.selectByIds([1, 2])
    source = QgsProcessingFeatureSourceDefinition(footprints.id(), True) if only_selected else footprints.id()
    parameters = {"INPUT": app.add(scene.raster).id(), "FOOTPRINTS": source, "OUTPUT": str(path), "LOAD": False}
    assert algorithm.prepare(parameters, context, feedback)
    QgsProject.instance().removeAllMapLayers()
    algorithm.runPrepared(parameters, context, feedback)
    algorithm.postProcess(context, feedback)
    assert len(features(path, "buildings")) == (2 if only_selected else 3)
