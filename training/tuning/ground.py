"""Teaches the finder from ground that is only partly labelled."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely
import torch
from affine import Affine
from numpy.random import Generator
from scipy.special import logit
from torch import Tensor
from torch.nn import functional as F

from ...engine.arrays import Array, Image
from ...engine.frames import fixed_point, move_shapes, paint, polygons_in, rings, warp
from ...engine.imagery.mosaic import Mosaic
from ...engine.roofs.finder import BORDER
from ...engine.roofs.finder_network import FinderNetwork
from ...engine.tensors import constant
from ..augment import recolour
from ..batches import Batch, stacked
from ..buildings.lesson import OVERSAMPLING
from .course import spread

CORE_PX, MARGIN_PX, MOST_TILES = 256, 112, 600
SIDES, BATCH_PIXELS = (96, 128, 128), 66_000
ON_LABEL_SHARE, ANCHOR_WEIGHT = 0.7, 0.15
LINE_PX, PARTING_CHANCE = 5, 0.25
"""A border's width in half pixels, and the chance of one from which buildings are best parted.

Labels say only roughly where attached buildings meet, so the chance seldom reaches the finder's threshold, and whole
blocks would merge. The network is taught to overstate it by that much.
"""


@dataclass(frozen=True)
class Knowledge:
    """In the ground frame."""

    buildings: Array
    rejected: Array
    known: shapely.Geometry
    """Where what is not among `buildings` is no building."""
    aside: shapely.Geometry
    """Where nothing at all may be taught."""


@dataclass(frozen=True)
class Tile:
    ground_from_pixels: Affine
    image: Image
    buildings: Array
    weights: Image
    """Where the labels hold, and where the imagery has no labels."""


def _cover(shape: shapely.Geometry, side: int) -> Array:
    parts = polygons_in(shapely.intersection(shape, shapely.box(0, 0, side, side)))
    return paint(parts, (side, side)) if len(parts) else np.zeros((side, side), np.float32)


def _tile(mosaic: Mosaic, knowledge: Knowledge, ground_from_tile: Affine) -> Tile:
    side = CORE_PX + 2 * MARGIN_PX
    image, valid = mosaic.read(ground_from_tile, (side, side))
    box = move_shapes(ground_from_tile, shapely.box(0, 0, side, side))
    known, aside = (
        _cover(move_shapes(~ground_from_tile, shape.intersection(box)), side)
        for shape in (knowledge.known, knowledge.aside)
    )
    weights = np.dstack([known, 1 - known, 0 * known]) * (valid * (aside == 0))[..., None]
    buildings = move_shapes(~ground_from_tile, knowledge.buildings[shapely.intersects(box, knowledge.buildings)])
    return Tile(ground_from_tile, image, buildings, (255 * weights).astype(np.uint8))


def _scattered(shape: shapely.Geometry, count: int) -> Array:
    """Points at random in a shape, the same each time."""
    area = shapely.MultiPolygon(list(polygons_in(shape)))
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    if not len(triangles):
        return np.empty((0, 2))
    rng, areas = np.random.default_rng(0), shapely.area(triangles)
    corners = shapely.get_coordinates(rng.choice(triangles, count, p=areas / areas.sum())).reshape(count, 4, 2)[:, :3]
    return np.asarray((corners * rng.dirichlet([1, 1, 1], count)[..., None]).sum(1))


class GroundLesson:
    """Where there are no labels, the finder is held near its first answers, or it would see roofs everywhere."""

    def __init__(self, mosaic: Mosaic, knowledge: Knowledge, network: FinderNetwork) -> None:
        self.base = deepcopy(network).eval()
        pixel = network.config.metres_per_pixel / OVERSAMPLING
        labelled = shapely.get_coordinates(shapely.point_on_surface([*knowledge.buildings, *knowledge.rejected]))
        anywhere = _scattered(knowledge.known.difference(knowledge.aside), 500)
        points = np.concatenate([labelled, anywhere]) / pixel
        chances = np.repeat(
            [ON_LABEL_SHARE / len(labelled), (1 - ON_LABEL_SHARE) / 500], [len(labelled), len(anywhere)]
        )
        cells, owners = np.unique(points // CORE_PX, axis=0, return_inverse=True)
        corners = cells * CORE_PX - MARGIN_PX
        self.tiles = {
            int(index): _tile(mosaic, knowledge, Affine.scale(pixel) @ Affine.translation(*corners[index]))
            for index in spread(len(cells), MOST_TILES)
        }
        chances *= np.isin(owners, list(self.tiles))
        self.owners, self.centres, self.chances = owners, points * pixel, chances / chances.sum()

    def __getstate__(self) -> dict[str, Any]:
        """A process that draws batches needs no network."""
        return self.__dict__ | {"base": None}

    def _example(self, side: int, rng: Generator) -> Batch:
        index = rng.choice(len(self.chances), p=self.chances)
        tile, size, scale = self.tiles[self.owners[index]], (side, side), rng.lognormal(0, 0.12) / OVERSAMPLING
        window_from_tile = (
            Affine.translation(*side * rng.uniform(0.3, 0.7, 2))
            @ Affine.rotation(rng.uniform(0, 360) if rng.random() < 0.6 else 90 * int(rng.integers(4)))
            @ Affine.scale(scale, scale * rng.choice([-1, 1]))
            @ Affine.translation(*-np.array(~tile.ground_from_pixels @ self.centres[index]))
        )
        shapes = move_shapes(window_from_tile, tile.buildings)
        shapes = shapes[shapely.intersects(shapes, shapely.box(0, 0, side, side))]
        building, lines = np.zeros(size, np.float32), np.zeros((2 * side, 2 * side), np.uint8)
        if len(shapes):
            building = paint(shapes, size)
            cv2.polylines(lines, [fixed_point(2 * ring) for ring in rings(shapes)], True, 255, LINE_PX, shift=4)
        # The border that `warp` adds is grey, which the empty third band tells from a weight.
        weights = warp(tile.weights, window_from_tile, size)
        weights[weights[..., 2] > 0] = 0
        labels = [
            255 * building,
            cv2.resize(lines, size, interpolation=cv2.INTER_AREA),
            weights[..., 0],
            weights[..., 1],
        ]
        image = recolour(warp(tile.image, window_from_tile, size), rng, 0.6)
        return {"image": image, "labels": np.array(labels, np.uint8)}

    def draw(self, rng: Generator, scale: int) -> Batch:
        side = int(rng.choice(SIDES))
        return stacked([self._example(side, rng) for _ in range(scale * BATCH_PIXELS // side**2)])

    def losses(self, network: FinderNetwork, batch: Batch) -> dict[str, Tensor]:
        targets, known, unlabelled = (batch["labels"] / 255).split([2, 1, 1], 1)
        logits, weight = network(batch["image"]), (known + ANCHOR_WEIGHT * unlabelled).sum().clamp(min=1)
        plain = logits - constant([[[0]], [[logit(BORDER) - logit(PARTING_CHANCE)]]], logits)
        errors = F.binary_cross_entropy_with_logits(plain, targets, known, reduction="none").sum((0, 2, 3)) / weight
        chances, targets = plain.sigmoid() * known, targets * known
        dice = 1 - (2 * (chances * targets).sum((0, 2, 3)) + 1) / ((chances + targets).sum((0, 2, 3)) + 1)
        losses = {"building": 2 * errors[0] + dice[0], "border": 2 * errors[1] + 0.7 * dice[1]}
        if unlabelled.mean() > 0.05:
            with torch.no_grad():
                first = self.base.to(logits.device)(batch["image"]).sigmoid()
            drift = F.binary_cross_entropy_with_logits(logits, first, unlabelled, reduction="sum")
            losses["anchor"] = 2 * ANCHOR_WEIGHT * drift / weight
        return losses
