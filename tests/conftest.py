import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def data(root):
    folder = root / os.environ.get("MANSARD_DATA", "../shared/data")
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the real data is not in {folder}; set MANSARD_DATA")
    return folder


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    from support import Scene

    return Scene(tmp_path_factory.mktemp("scene"))
