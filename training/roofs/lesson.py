"""Draws batches of roofs that share a crop size."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ...engine.arrays import Size
from ...engine.devices import Device
from ...engine.roofs.cornerformer.network import CornerFormer
from ...engine.roofs.crops import LOCATING_SIZE, SMALLEST, STEP
from ...engine.roofs.detail import Detail
from .crops import locating_crop, reading_crop
from .examples import Example
from .losses import locating_losses, reading_losses

BATCH_PIXELS, MAX_BATCH = 110_000, 14
LOCATING_SHARE, COARSE_SHARE = 0.11, 0.15
OUTLINES_WEIGHT = 0.1


def _batch_size(size: Size) -> int:
    return int(np.clip(BATCH_PIXELS // (size[0] * size[1]), 2, MAX_BATCH))


class RoofLesson:
    """A set is drawn from in proportion to the square root of its size, and less often if it has outlines only.

    Within a set, intricate roofs are drawn more often.
    """

    def __init__(self, sets: Sequence[Sequence[Example]]) -> None:
        self.examples = [example for examples in sets for example in examples]
        weights = []
        for examples in filter(None, sets):
            intricacy = np.array([len(example.graph.corners) for example in examples]).clip(max=50) ** 0.5
            worth = len(examples) ** 0.5 * (OUTLINES_WEIGHT if examples[0].detail is Detail.OUTLINE else 1)
            weights.append(intricacy / intricacy.sum() * worth)
        self.chances = np.concatenate(weights) / np.concatenate(weights).sum()
        self.sizes = np.array([example.size() for example in self.examples])
        leads = self.chances / [_batch_size(size) for size in self.sizes]
        self.chances_to_lead = leads / leads.sum()

    def _draw(self, chances: np.ndarray, count: int, rng: Generator) -> list[Example]:
        drawn = rng.choice(
            len(chances), min(count, int(np.count_nonzero(chances))), replace=False, p=chances / chances.sum()
        )
        return [self.examples[index] for index in drawn]

    def losses(self, network: CornerFormer, device: Device, rng: Generator) -> dict[str, Tensor]:
        if rng.random() < LOCATING_SHARE:
            examples = self._draw(self.chances, _batch_size(LOCATING_SIZE), rng)
            return locating_losses(network, [locating_crop(e, rng) for e in examples], device)
        bucket = rng.choice(self.sizes, p=self.chances_to_lead)
        coarse = rng.random() < COARSE_SHARE
        scale = rng.uniform(0.55, 0.85) if coarse else rng.lognormal(0, 0.08)
        width, height = np.maximum(np.round(bucket * scale / STEP).astype(int) * STEP, SMALLEST).tolist()
        examples = self._draw(self.chances * (self.sizes == bucket).all(1), _batch_size((width, height)), rng)
        return reading_losses(network, [reading_crop(e, (width, height), coarse, rng) for e in examples], device)
