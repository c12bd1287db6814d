"""A validation set, and the result of scoring networks on it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...engine.arrays import Array, Image

Networks = dict[str, Any]
"""By role."""

VIEWS = 4


@dataclass(frozen=True)
class View:
    """A picture of what was kept aside, with its labels and what was found, as shapes in its pixels."""

    image: Image
    true: Array
    found: Array


@dataclass(frozen=True)
class Result:
    figures: dict[str, float]
    """In percent."""
    views: list[View]

    @property
    def score(self) -> float:
        return round(float(np.mean(list(self.figures.values()))), 1)


@dataclass(frozen=True)
class ValidationSet:
    """Labels that training never sees."""

    subject: str
    """Such as "12 photos"."""
    take: Callable[[Networks], Result]
    caveat: str = ""
    base: Networks | None = None
    """What the result is compared with, if not the networks as they start."""
