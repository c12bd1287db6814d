"""A validation set, and the result of scoring networks on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...engine.arrays import Array, Image
from .spatial_split import HELD_OUT_SHARE, MOST_HELD_OUT_ROOFS

Networks = dict[str, Any]
"""By role."""

VIEWS = 4


@dataclass(frozen=True)
class View:
    """A picture from the validation set, with its labels and predictions as shapes in its pixels."""

    image: Image
    true: Array
    found: Array


@dataclass(frozen=True)
class Result:
    counts: Array
    """A row for each unit of the validation set: a roof, a tile or a photo."""
    figures_of: Callable[[Any], dict[str, float]]
    """Figures in percent, from any rows of `counts`."""
    views: list[View]

    @property
    def figures(self) -> dict[str, float]:
        return self.figures_of(self.counts)

    @property
    def score(self) -> float:
        return round(float(np.mean(list(self.figures.values()))), 1)

    def resampled(self, rows: Array) -> "Result":
        return replace(self, counts=self.counts[rows])


@dataclass(frozen=True)
class ValidationSet:
    """Labels that training never sees. The defaults are those of roofs on a raster."""

    subject: str
    """Such as "12 photos"."""
    evaluate: Callable[[Networks], Result]
    caveat: str = ""
    base: Networks | None = None
    """What the result is compared with, if not the networks as they start."""
    unit: str = "roof"
    labels_per_unit: float = 1
    share: float = HELD_OUT_SHARE
    most: int = MOST_HELD_OUT_ROOFS
    """The share of all units that is held out, and the limit to their number."""
