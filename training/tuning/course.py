"""What a run teaches, and how it is examined."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ...engine.arrays import Array, Image
from ..batches import Batch
from ..loop import Lesson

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
class Exam:
    """Labels that training never sees."""

    subject: str
    """Such as "12 photos"."""
    take: Callable[[Networks], Result]
    caveat: str = ""
    base: Networks | None = None
    """What the result is compared with, if not the networks as they start."""


@dataclass(frozen=True)
class Course:
    networks: Networks
    """Those that are trained, and any that the exam needs."""
    lesson: Lesson
    """For the one network that is trained, or for a `ModuleDict` of several."""
    rates: dict[str, float]
    """The peak learning rate of each network that is trained."""
    exam: Exam | None
    data: list[dict[str, Any]] = field(default_factory=list)
    """For the card. A run goes on only with the same data."""
    remark: str = ""
    """Why there is no exam."""


class Mixture:
    """Gives each step to one of several lessons. A part is a lesson, the role that it teaches, and its weight."""

    def __init__(self, parts: Sequence[tuple[Lesson, str, float]]) -> None:
        self.lessons, self.roles, weights = zip(*parts, strict=True)
        self.chances = np.divide(weights, sum(weights))

    def draw(self, rng: Generator, scale: int) -> Batch:
        part = int(rng.choice(len(self.chances), p=self.chances))
        return self.lessons[part].draw(rng, scale) | {"part": part}

    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        part = batch["part"]
        return self.lessons[part].losses(network[self.roles[part]], batch)


def spread(count: int, wanted: int) -> Array:
    """At most `wanted` indices below `count`, evenly apart."""
    wanted = min(wanted, count)
    return np.asarray((np.arange(wanted) + 0.5) * count / max(wanted, 1), int)
