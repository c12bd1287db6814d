"""These tests run inside QGIS, on the plugin as installed from its zip. Start them with scripts/test-plugin."""

import json
import subprocess
import zipfile
from pathlib import Path
from traceback import print_exception
from types import SimpleNamespace

import pytest

utils = pytest.importorskip("qgis.utils", reason="run scripts/test-plugin")

from driver import ENGINE_PYTHON, Driver  # noqa: E402
from qgis.core import QgsApplication, QgsGeometry, QgsProject, QgsSettings  # noqa: E402

RENDER = """
import json, sys
from mansard.engine.synthetic.scene import render_scene
print(json.dumps([(h.kind, h.outline.wkt) for h in render_scene(sys.argv[1], (int(sys.argv[2]),) * 2, 0.2, seed=3)]))
"""


@pytest.fixture(scope="session")
def plugin_zip(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ENGINE_PYTHON, "-I", root / "scripts/build-zip", folder], check=True, capture_output=True)
    return next(folder.iterdir())


@pytest.fixture(scope="session", autouse=True)
def installed(plugin_zip):
    with zipfile.ZipFile(plugin_zip) as zipped:
        zipped.extractall(Path(QgsApplication.qgisSettingsDirPath(), "python", "plugins"))
    utils.updateAvailablePlugins()
    utils.sys.path_importer_cache.clear()
    with pytest.MonkeyPatch.context() as patch:
        # QGIS would keep the traceback for a dialog.
        patch.setattr(utils, "showException", lambda kind, error, trace, *_, **__: print_exception(kind, error, trace))
        assert utils.loadPlugin("mansard") and utils.startPlugin("mansard")
    utils.iface.mainWindow().resize(1400, 950)


def render(folder, blocks):
    from mansard.plugin.client.processes import clean_environment

    raster = folder / "scène 屋.tif"
    houses = json.loads(
        subprocess.check_output([ENGINE_PYTHON, "-I", "-c", RENDER, raster, str(blocks)], env=clean_environment())
    )
    return SimpleNamespace(
        raster=raster, kinds=[kind for kind, _ in houses], outlines=[QgsGeometry.fromWkt(wkt) for _, wkt in houses]
    )


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """Nine houses."""
    return render(tmp_path_factory.mktemp("scene"), 1)


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """Four of the engine's blocks."""
    return render(tmp_path_factory.mktemp("town"), 4)


@pytest.fixture
def app(qtbot):
    driver = Driver(qtbot)
    yield driver
    driver.settle()
    QgsProject.instance().clear()
    QgsSettings().remove("mansard")
