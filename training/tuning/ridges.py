"""Keeps footprints from making the reader forget ridges, without the data that taught it them."""

from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
import shapely
import torch
from affine import Affine
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ...engine.frames import move_shapes
from ...engine.rendered.houses import random_house
from ...engine.rendered.painting import BLOCK_M, paint_block
from ...engine.rendered.scene import PLOTS_M
from ...engine.roofs.cornerformer.corner_decoder import DIRECTIONS, LINE, ROOF
from ...engine.roofs.cornerformer.network import CornerFormer
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ..batches import Batch
from ..roofs.examples import Example
from ..roofs.lesson import RoofLesson

BLOCKS, METRES, PLOT_M = 6, 0.15, 14


def _rendered_examples() -> list[Example]:
    examples, side = [], round(BLOCK_M / METRES)
    for block in range(BLOCKS):
        rng, centres = np.random.default_rng(block), np.array(list(product(PLOTS_M, repeat=2)))
        houses = [random_house(centre, rng) for centre in centres]
        image = paint_block(houses, side, rng)
        for centre, house in zip(centres, houses, strict=True):
            (left, top), (right, bottom) = (np.add.outer([-PLOT_M, PLOT_M], centre) / METRES).astype(int)
            faces = move_shapes(Affine.translation(-left, -top) @ Affine.scale(1 / METRES), house.faces)
            graph, outline = Graph.of_polygons(faces), shapely.union_all(faces)
            examples.append(Example(image[top:bottom, left:right], METRES, graph, outline, Detail.MAIN))
    return examples


class Rehearsal:
    """Holds the reader to its base's own answers for rendered roofs."""

    def __init__(self, network: CornerFormer) -> None:
        self.base = deepcopy(network).eval()
        self.lesson = RoofLesson([_rendered_examples()], network.config.stride)

    def __getstate__(self) -> dict[str, Any]:
        """A process that draws batches needs no network."""
        return self.__dict__ | {"base": None}

    def draw(self, rng: Generator, scale: int) -> Batch:
        return self.lesson.draw(rng, scale)

    def losses(self, network: CornerFormer, batch: Batch) -> dict[str, Tensor]:
        inputs = batch["image"], batch["hint"], batch["detail"]
        with torch.no_grad():
            first, corners, edges = self.base.to(batch["image"].device)(*inputs)
        features, chances = network.look(*inputs), first.maps.sigmoid()
        errors = F.binary_cross_entropy_with_logits(features.maps, chances, reduction="none")
        dense = 12 * (errors[:, DIRECTIONS] * (1 + 3 * chances[:, DIRECTIONS])).mean() + 3 * errors[:, LINE].mean()
        # With the base's maps and corners, the candidate edges are the base's too.
        own = network.connect(features._replace(maps=first.maps), corners)
        weight = edges.candidates.real / edges.candidates.real.sum().clamp(min=1)
        drift = F.binary_cross_entropy_with_logits(own.logits, edges.logits.sigmoid(), weight, reduction="sum")
        return {"ridges": dense + 1.5 * errors[:, ROOF].mean() + 2 * drift}
