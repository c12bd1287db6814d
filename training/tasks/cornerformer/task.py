"""Draws batches of roofs that share a crop size."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from torch import Tensor

from ....engine.arrays import Size
from ....engine.modeling.cornerformer.network import CornerFormer
from ....engine.roofs.detail import Detail
from ....engine.roofs.reconstruction.crops import LOCATING_SIZE, SMALLEST, STEP
from ...batches import Batch
from ...datasets.roofs import Example
from ...transforms.roof_crops import locating_crop, prompted_crop
from .losses import roof_losses
from .targets import batch_of

BATCH_PIXELS, MAX_BATCH = 110_000, 14
LOCATING_SHARE, COARSE_SHARE = 0.05, 0.25
OUTLINES_WEIGHT = 0.15
BACKDROP_METRES = 0.21
"""On coarser ground a pasted roof would stand out by its sharpness."""


def _batch_size(size: Size) -> int:
    return int(np.clip(BATCH_PIXELS // (size[0] * size[1]), 2, MAX_BATCH))


class RoofTask:
    """A set is drawn from in proportion to the square root of its size, and less often if it has outlines only.

    Within a set, intricate roofs are drawn more often.
    """

    def __init__(self, sets: Sequence[Sequence[Example]], stride: int = 2) -> None:
        """`stride` is that of the network's confidence maps."""
        self.stride = stride
        self.examples = [example for examples in sets for example in examples]
        self.grounds = [e for e in self.examples if not e.is_building and e.metres_per_pixel < BACKDROP_METRES]
        self.is_building = np.array([example.is_building for example in self.examples])
        weights = []
        for examples in filter(None, sets):
            intricacy = np.array([len(example.graph.corners) for example in examples]).clip(max=50) ** 0.5
            worth = len(examples) ** 0.5 * (OUTLINES_WEIGHT if examples[0].detail is Detail.OUTLINE else 1)
            weights.append(intricacy / intricacy.sum() * worth)
        self.chances = np.concatenate(weights) / np.concatenate(weights).sum()
        self.sizes = np.array([example.size() for example in self.examples])
        leads = self.chances / [_batch_size(size) for size in self.sizes]
        self.chances_to_lead = leads / leads.sum()

    def _examples(self, chances: np.ndarray, count: int, scale: int, rng: Generator) -> list[Example]:
        """A rare size has few roofs, and each comes at most `scale` times."""
        count = min(count, int(np.count_nonzero(chances))) * scale
        return [self.examples[index] for index in rng.choice(len(chances), count, p=chances / chances.sum())]

    def draw(self, rng: Generator, scale: int) -> Batch:
        if rng.random() < LOCATING_SHARE:
            examples = self._examples(self.chances * self.is_building, _batch_size(LOCATING_SIZE), scale, rng)
            return batch_of([locating_crop(example, rng) for example in examples], self.stride, with_edges=False)
        bucket = rng.choice(self.sizes, p=self.chances_to_lead)
        coarse = rng.random() < COARSE_SHARE
        zoom = rng.uniform(0.55, 0.85) if coarse else rng.lognormal(0.06, 0.13)
        width, height = np.maximum(np.round(bucket * zoom / STEP).astype(int) * STEP, SMALLEST).tolist()
        examples = self._examples(
            self.chances * (self.sizes == bucket).all(1), _batch_size((width, height)), scale, rng
        )
        return batch_of(
            [prompted_crop(example, (width, height), coarse, self.grounds, rng) for example in examples], self.stride
        )

    def losses(self, network: CornerFormer, batch: Batch) -> dict[str, Tensor]:
        return roof_losses(network, batch)
