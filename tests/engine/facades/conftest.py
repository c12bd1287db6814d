import pytest
from street import save_footprints
from surveys import Model


@pytest.fixture
def model(monkeypatch):
    return Model(monkeypatch)


@pytest.fixture
def houses(tmp_path):
    """A near and a far house north of the street, one across it, and one out of reach."""
    boxes = {"near": (-6, 15, 4, 25), "far": (10, 40, 30, 50), "across": (-6, -25, 6, -15), "away": (400, 0, 410, 10)}
    return save_footprints(tmp_path / "houses.geojson", boxes)
