"""Trains the segmenter on ground that is only partly labelled."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from torch import Tensor

from ....engine.arrays import Array, Image
from ....engine.frames import move_shapes, paint, polygons_in, warp
from ....engine.io.raster.mosaic import Mosaic
from ....engine.modeling.segmenter import SegmenterNetwork
from ....engine.modeling.tensors import constant
from ...batches import Batch, stacked
from ...sampling import spread
from ...transforms.augment import recolour, turn
from ..teacher import Teacher
from .losses import cross_entropy, dice, segmenter_losses
from .targets import building_maps, shown
from .task import OVERSAMPLING

CORE_PX, MARGIN_PX, MOST_TILES = 256, 112, 600
SIDES, BATCH_PIXELS = (96, 128, 128), 66_000
ON_LABEL_SHARE, ANCHOR_WEIGHT = 0.7, 0.15
LINE_PX, BORDER_LOGITS = 5, 0.9
"""A border's width in half pixels, and by how much the network is trained to overstate one.

Labels say only roughly where attached buildings meet, so a border would seldom seem likely, and whole blocks would
merge.
"""


@dataclass(frozen=True)
class PartialLabels:
    """In the ground frame."""

    buildings: Array
    rejected: Array
    known: shapely.Geometry
    """Where what is not among `buildings` is no building."""
    held_out: shapely.Geometry
    """Where nothing at all may be trained on."""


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


def _tile(mosaic: Mosaic, partial: PartialLabels, ground_from_tile: Affine) -> Tile:
    side = CORE_PX + 2 * MARGIN_PX
    image, valid = mosaic.read(ground_from_tile, (side, side))
    box = move_shapes(ground_from_tile, shapely.box(0, 0, side, side))
    known, held_out = (
        _cover(move_shapes(~ground_from_tile, shape.intersection(box)), side)
        for shape in (partial.known, partial.held_out)
    )
    weights = np.dstack([known, 1 - known, 0 * known]) * (valid * (held_out == 0))[..., None]
    buildings = move_shapes(~ground_from_tile, partial.buildings[shapely.intersects(box, partial.buildings)])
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


class PartialLabelTask:
    """Where there are no labels, the segmenter is held near its first answers, or it would see roofs everywhere."""

    def __init__(self, mosaic: Mosaic, partial: PartialLabels, network: SegmenterNetwork) -> None:
        self.teacher = Teacher(network)
        pixel = network.config.metres_per_pixel / OVERSAMPLING
        labelled = shapely.get_coordinates(shapely.point_on_surface([*partial.buildings, *partial.rejected]))
        anywhere = _scattered(partial.known.difference(partial.held_out), 500)
        points = np.concatenate([labelled, anywhere]) / pixel
        chances = np.repeat(
            [ON_LABEL_SHARE / len(labelled), (1 - ON_LABEL_SHARE) / 500], [len(labelled), len(anywhere)]
        )
        cells, owners = np.unique(points // CORE_PX, axis=0, return_inverse=True)
        corners = cells * CORE_PX - MARGIN_PX
        self.tiles = {
            int(index): _tile(mosaic, partial, Affine.scale(pixel) @ Affine.translation(*corners[index]))
            for index in spread(len(cells), MOST_TILES)
        }
        chances *= np.isin(owners, list(self.tiles))
        self.owners, self.centres, self.chances = owners, points * pixel, chances / chances.sum()

    def _example(self, side: int, rng: Generator) -> Batch:
        index = rng.choice(len(self.chances), p=self.chances)
        tile, size, scale = self.tiles[self.owners[index]], (side, side), rng.lognormal(0, 0.12) / OVERSAMPLING
        window_from_tile = (
            Affine.translation(*side * rng.uniform(0.3, 0.7, 2))
            @ turn(scale, rng)
            @ Affine.translation(*-np.array(~tile.ground_from_pixels @ self.centres[index]))
        )
        maps = building_maps(shown(tile.buildings, window_from_tile, side), side, LINE_PX)
        # The border that `warp` adds is grey, which the empty third band tells from a weight.
        weights = warp(tile.weights, window_from_tile, size)
        weights[weights[..., 2] > 0] = 0
        labels = [*(255 * each for each in maps), weights[..., 0], weights[..., 1]]
        image = recolour(warp(tile.image, window_from_tile, size), rng, 0.6)
        return {"image": image, "labels": np.array(labels, np.uint8)}

    def draw(self, rng: Generator, scale: int) -> Batch:
        side = int(rng.choice(SIDES))
        return stacked([self._example(side, rng) for _ in range(scale * BATCH_PIXELS // side**2)])

    def losses(self, network: SegmenterNetwork, batch: Batch) -> dict[str, Tensor]:
        targets, known, unlabelled = (batch["labels"] / 255).split([2, 1, 1], 1)
        logits, weight = network(batch["image"]), (known + ANCHOR_WEIGHT * unlabelled).sum().clamp(min=1)
        plain = logits - constant([[[0]], [[BORDER_LOGITS]]], logits)
        losses = segmenter_losses(
            cross_entropy(plain, targets, known) / weight, dice(plain.sigmoid() * known, targets * known)
        )
        if unlabelled.mean() > 0.05:
            first = self.teacher(batch["image"]).sigmoid()
            drift = cross_entropy(logits, first, unlabelled).sum()
            losses["anchor"] = 2 * ANCHOR_WEIGHT * drift / weight
        return losses
