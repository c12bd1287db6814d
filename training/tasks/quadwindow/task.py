"""Draws batches of façades."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ....engine.modeling.quadwindow.network import QuadWindow
from ...batches import Batch, stacked
from ...datasets.facades import Facade
from ...transforms.corruptions import corrupt
from ...transforms.perspective import view
from .losses import window_losses
from .targets import targets

SMALL_SIDE, LARGE_SIDE, BATCH_PIXELS = 320, 480, 3 * 320**2
"""A CPU learns more from several small views; a large batch can afford views of nearly a whole façade."""
PIXELS_PER_SAMPLED_CELL = 3200


class WindowTask:
    """A set is drawn from in proportion to the square root of its size."""

    def __init__(self, sets: Sequence[Sequence[Facade]]) -> None:
        self.facades = [facade for facades in sets for facade in facades]
        weights = np.array([len(facades) ** -0.5 for facades in sets for _ in facades])
        self.chances = weights / weights.sum()

    def _example(self, side: int, rng: Generator) -> Batch:
        seen = view(self.facades[rng.choice(len(self.facades), p=self.chances)], side, rng)
        return {
            "image": corrupt(seen.image, seen.windows, rng),
            **targets(seen, side**2 // PIXELS_PER_SAMPLED_CELL, rng),
        }

    def draw(self, rng: Generator, scale: int) -> Batch:
        side = SMALL_SIDE if scale == 1 else LARGE_SIDE
        return stacked([self._example(side, rng) for _ in range(scale * BATCH_PIXELS // side**2)])

    def losses(self, network: QuadWindow, batch: Batch) -> dict[str, Tensor]:
        return window_losses(network, batch)
