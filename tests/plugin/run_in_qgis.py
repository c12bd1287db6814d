"""Given to `qgis --code` by scripts/test-plugin: runs pytest in the running application, then ends it."""

import os
import sys
import traceback

from qgis.PyQt.QtCore import QTimer


def run_tests():
    code = 1
    try:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
        sys.path.insert(0, os.environ["MANSARD_TEST_TOOLS"])
        os.chdir(os.environ["MANSARD_ROOT"])
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        import pytest

        code = pytest.main(
            ["--quiet", "-p", "pytestqt.plugin", "-p", "no:cacheprovider", "-o", "pythonpath=tests/plugin"]
        )
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        os._exit(code)


QTimer.singleShot(0, run_tests)
