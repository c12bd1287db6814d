"""Self-distillation, so that fine-tuning on footprints does not make the roof predictor forget ridges."""

from itertools import product

import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ....engine.frames import move_shapes
from ....engine.modeling.cornerformer.network import CornerFormer
from ....engine.roofs.detail import Detail
from ....engine.roofs.graph import Graph
from ....engine.synthetic.houses import random_house
from ....engine.synthetic.painting import BLOCK_M, paint_block
from ....engine.synthetic.scene import PLOTS_M
from ...batches import Batch
from ...datasets.roofs import Example
from ..teacher import Teacher
from .losses import ASPECT_WEIGHT, BOOST_WEIGHT, EDGE_WEIGHT, dense_losses
from .task import RoofTask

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


class DistillationTask:
    """Holds the roof predictor to its base's own answers for rendered roofs."""

    def __init__(self, network: CornerFormer) -> None:
        self.teacher = Teacher(network)
        self.task = RoofTask([_rendered_examples()], network.config.stride)

    def draw(self, rng: Generator, scale: int) -> Batch:
        return self.task.draw(rng, scale)

    def losses(self, network: CornerFormer, batch: Batch) -> dict[str, Tensor]:
        inputs = batch["image"], batch["prompt"], batch["detail"]
        (first, corners, edges), features = self.teacher(*inputs), network.look(*inputs)
        dense = sum(dense_losses(features, first.maps.sigmoid()).values())
        if first.aspects is not None and features.aspects is not None:
            errors = F.cross_entropy(features.aspects, first.aspects.softmax(1), reduction="none")
            dense += 2 * ASPECT_WEIGHT * (errors * (batch["aspects"] >= 0)).mean()
        # With the base's maps and corners, the candidate edges are the base's too.
        own = network.connect(features._replace(maps=first.maps), corners)
        weight = edges.candidates.real / edges.candidates.real.sum().clamp(min=1)
        drift = F.binary_cross_entropy_with_logits(own.logits, edges.logits.sigmoid(), weight, reduction="sum")
        return {"ridges": dense + (BOOST_WEIGHT + EDGE_WEIGHT) * drift}
