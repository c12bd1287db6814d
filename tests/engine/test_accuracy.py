"""Floors on real places that no bundled model has seen. Each is about 4 points under the bundled models' score."""

import numpy as np
import pytest
from mansard import vectorize_roofs
from mansard.engine.facades.predictor import load_window_predictor
from mansard.training.datasets.indexes import WINDOWS, read_index
from mansard.training.validation.building_metrics import building_counts
from mansard.training.validation.evaluation import f1, scores, window_results
from support import layer

FLOORS = {"bavaria/*": {"buildings": 72, "faces": 64}, "banepa_west": {"buildings": 55}}
LABELS = {"buildings": "footprints", "faces": "faces"}


def counts(labels, result, name):
    true, found = layer(labels, LABELS[name]), layer(result, name)
    return building_counts(*(each.to_crs(true.estimate_utm_crs()).make_valid().to_numpy() for each in (true, found)))


@pytest.mark.parametrize("place", FLOORS)
def test_roofs_in_real_scenes(data, tmp_path, place):
    results = {}
    for raster in (data / "roof_scenes").glob(f"{place}.tif"):
        vectorize_roofs(raster, result := tmp_path / f"{raster.stem}.gpkg")
        results[raster.with_suffix(".gpkg")] = result
    assert results
    for name, floor in FLOORS[place].items():
        assert f1(*np.sum([counts(*pair, name) for pair in results.items()], axis=0)[:3]) >= floor, name


def test_windows_in_real_street_photos(data):
    rows = read_index(data / "facades/street/val.jsonl", WINDOWS)[::4]
    found = scores("windows", [each for _, each in window_results(rows, load_window_predictor())])
    assert found["window_f1"] >= 75 and found["pixel_f1"] >= 72
