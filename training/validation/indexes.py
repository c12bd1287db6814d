"""Holds out some rows of data set indexes, and scores roofs and buildings on them."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.formatting import counted
from ...engine.roofs.detail import Detail
from ...engine.roofs.detection.segmenter import BuildingSegmenter
from ...engine.roofs.reconstruction.predictor import RoofPredictor
from ...engine.runtime.devices import Device
from ..datasets.indexes import BUILDINGS, ROOFS, WINDOWS, Row
from ..sampling import spread
from .evaluation import building_results, roof_results, scores
from .spatial_split import spatial_split
from .types import VIEWS, Networks, Result, ValidationSet, View

LEAST_ROWS = 4
MOST_HELD_OUT: dict[tuple[str, ...], int] = {ROOFS: 100, BUILDINGS: 8, WINDOWS: 12}


def _held_out(rows: list[Row], most: int) -> list[Row]:
    """By place where rows have bounds. Otherwise in runs, since an index's neighbours often are so on the ground."""
    first = list({row.path: row for row in rows}.values())
    if len(first) < LEAST_ROWS:
        return []
    try:
        points = np.reshape([row.bounds() for row in first], (-1, 2, 2)).mean(1)
    except InputError:
        points = np.column_stack([np.arange(len(first)), np.zeros(len(first))])
    return [first[index] for members, _ in spatial_split(points, most, max(most // 5, 1)) for index in members]


def hold_out(rows: dict[Path, list[Row]], fields: tuple[str, ...]) -> dict[Path, list[Row]]:
    """Some rows of each index that has these fields."""
    fitting = {path: own for path, own in rows.items() if own[0].has(fields)}
    return {path: _held_out(own, max(MOST_HELD_OUT[fields] // len(fitting), 1)) for path, own in fitting.items()}


def _view(row: Row, found: dict[str, Any]) -> View:
    own = Row(row.fields | found, row.index, row.line)
    if "buildings" in found:
        return View(row.image(), row.buildings(), own.buildings())
    return View(row.image(), row.graph().faces(), own.graph().faces() if found["edges"] else shapely.empty(0))


def roof_validation(kind: str, sets: list[tuple[list[Row], Detail]], device: Device) -> ValidationSet:
    rows = [row for own, _ in sets for row in own]

    def evaluate(networks: Networks) -> Result:
        predictor = RoofPredictor(networks["reader"], device)
        results: list[tuple[dict[str, Any], Array]] = []
        for own, detail in sets:
            if kind == "roofs":
                results += roof_results(own, predictor, detail)
            else:
                results += building_results(own, BuildingSegmenter(networks["finder"], device), predictor, detail)
        views = [_view(rows[index], results[index][0]) for index in spread(len(rows), VIEWS)]
        return Result(np.array([counts for _, counts in results]), partial(scores, kind), views)

    if kind == "roofs":
        return ValidationSet(counted(len(rows), "roof"), evaluate, most=MOST_HELD_OUT[ROOFS])
    per_tile = sum(len(row.buildings()) for row in rows) / len(rows)
    return ValidationSet(
        counted(len(rows), "tile"), evaluate, unit="tile", labels_per_unit=per_tile, most=MOST_HELD_OUT[BUILDINGS]
    )
