"""What a training task provides, and a weighted mixture of tasks."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ..batches import Batch


class Task(Protocol):
    """The batches and losses that a network is trained on."""

    def draw(self, rng: Generator, scale: int) -> Batch:
        """Draws a batch with `rng` alone, `scale` times as large as suits a CPU. It may run in another process."""

    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        """The batch's weighted losses by name."""


class Mixture:
    """Gives each step to one of several tasks. A part is a task, the role of its network, and its weight."""

    def __init__(self, parts: Sequence[tuple[Task, str, float]]) -> None:
        self.tasks, self.roles, weights = zip(*parts, strict=True)
        self.chances = np.divide(weights, sum(weights))

    def draw(self, rng: Generator, scale: int) -> Batch:
        part = int(rng.choice(len(self.chances), p=self.chances))
        return self.tasks[part].draw(rng, scale) | {"part": part}

    def losses(self, network: Any, batch: Batch) -> dict[str, Tensor]:
        part = batch["part"]
        return self.tasks[part].losses(network[self.roles[part]], batch)
