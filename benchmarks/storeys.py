"""Scores the walls and storeys of real photos: python benchmarks/storeys.py

storeys.jsonl is model-labelled. For each photo it lists the walls, each wall's rows from the lowest, and the middle of
each window in a row. Only what the bundled model finds is labelled, less stair windows and what is no opening.
Adjoining fronts in one plane, and a curved front, are one wall if their rows are in line.

`val` is 10 random photos each from the validation splits of street, etrims and petersburg. The method was tuned on
`train`, 14 from each training split, and on `hard`: street's photos with the most unequal windows, and three of Lund.
Those two list the windows that the model of 0.3.0 found. A window or a lowest row that only one of the two models finds
counts against today's, so the labels of a set must be renewed with the weights.
"""

import json
import os
from collections import defaultdict
from pathlib import Path

import numpy as np
import shapely
from mansard.engine.facades.geometry.window_grid import number_windows
from mansard.engine.facades.predictor import LONGEST_PX, load_window_predictor
from mansard.engine.io.photos.reading import read_photo
from scipy.optimize import linear_sum_assignment

DATA = Path(os.environ.get("MANSARD_DATA", "../shared/data"))


def outcomes(row):
    """For each labelled window: whether its wall and storey are right, its storey is, and its storey is NULL."""
    photo = read_photo(DATA / row["image"], LONGEST_PX)
    quads = load_window_predictor().windows_of(photo).quads
    numbers = number_windows(quads, photo.size, photo.capture.field_of_view)
    walls = enumerate(row["walls"])
    labels = np.array([(w, s, *xy) for w, rows in walls for s, places in enumerate(rows, 1) for xy in places])
    nearest = np.linalg.norm(labels[:, None, 2:] - quads.mean(1), axis=2).argmin(1)
    is_found = shapely.intersects_xy(shapely.polygons(quads[nearest]), *labels[:, 2:].T)
    wall, storey = numbers.wall[nearest], numbers.storey[nearest]
    shared = np.zeros((len(row["walls"]), wall.max() + 1))
    np.add.at(shared, (labels[:, 0], wall), 1)
    is_match = np.zeros(shared.shape, bool)
    is_match[linear_sum_assignment(-shared)] = True
    right = is_found & (storey == labels[:, 1])
    return np.c_[right & is_match[labels[:, 0], wall], right, storey == 0]


if __name__ == "__main__":
    sets = defaultdict(list)
    for row in map(json.loads, Path(__file__).with_suffix(".jsonl").read_text().splitlines()):
        sets[row["set"]].append(outcomes(row))
    for name, photos in sets.items():
        both, storey, null = (windows := np.concatenate(photos)).mean(0)
        print(f"{name}: {len(photos)} photos, {len(windows)} windows;", end=" ")
        print(f"wall and storey right {both:.1%}, storey right {storey:.1%}, storey NULL {null:.1%}")
