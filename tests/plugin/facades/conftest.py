import shutil
import subprocess
from types import SimpleNamespace

import pytest
from driver import ENGINE_PYTHON, features
from qgis import processing
from qgis.core import (
    QgsCoordinateReferenceSystem,
)
from viewing import Hand, on_map


@pytest.fixture(scope="session")
def street(root, tmp_path_factory):
    from mansard.plugin.client.processes import clean_environment

    folder = tmp_path_factory.mktemp("street")
    subprocess.run([ENGINE_PYTHON, "-I", root / "tests/street.py", folder], env=clean_environment(), check=True)
    found = SimpleNamespace(photos=folder / "photos", footprints=str(folder / "footprints.geojson"))
    parameters = {"INPUT": str(found.photos), "FOOTPRINTS": found.footprints, "OUTPUT": str(found.photos / "w.gpkg")}
    processing.run("mansard:windows", parameters)
    return found


@pytest.fixture
def tab(app):
    app.dock.tabs.setCurrentIndex(1)
    app.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    return app.dock.facades


@pytest.fixture
def path(app, tab, street, tmp_path):
    """A survey that has been moved, open in the tab."""
    path = shutil.copytree(street.photos, tmp_path / "moved") / "w.gpkg"
    tab.controller.open(path)
    app.qtbot.wait(50)
    app.settle()
    app.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    tab.results.show_photos()
    app.qtbot.wait(50)
    return path


@pytest.fixture
def hand(app, tab, path):
    tab.controller.go(2)
    app.click(on_map(app, features(path, "photos")[0]))
    assert tab.results.viewer.isVisible() and tab.controller.number() == 1 and tab.results.viewer.view.has_picture()
    return Hand(app, tab.results.viewer)
