"""Draws windows of labelled ground for the segmenter, and scores its answer."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from ....engine.arrays import BLANK, Array, Image
from ....engine.frames import paint, polygons_in, warp
from ....engine.modeling.segmenter import SegmenterNetwork
from ...batches import Batch, stacked
from ...datasets.tiles import Tile, keeps_attached_apart
from ...transforms.augment import coarsen, compress, half_plane, recolour, sharpen, turn
from ...transforms.copy_paste import roofs_of, with_terraces
from ...transforms.cutouts import with_cutouts
from ...transforms.hard_negatives import with_beds, with_fields
from ...transforms.roof_surfaces import add_solar_panels
from .losses import cross_entropy, dice, segmenter_losses
from .targets import building_maps, shown

SIDES, BATCH_PIXELS = (128, 128, 160, 224), 160_000
"""Small windows give a batch variety. Large ones show the network ground far from any border, as a block does."""
FARMLAND_SHARE, BEDS_SHARE, COPY_PASTE_SHARE, CUTOUT_SHARE, SOLAR_SHARE = 0.08, 0.04, 0.15, 0.35, 0.15
SOLID, MERGED_WEIGHT = 0.85, 0.2
"""In a set that merges attached buildings, an outline that fills less of its hull may be several. That it shows no
border inside then counts for little. If it counted for nothing, the network would see borders all over such roofs."""
HALF_SCALE, HALF_SCALE_SHARE = np.log(0.55), 0.08
"""The segmenter also runs at half its scale, to find halls."""
LINE_PX, PARTY_WALL_WEIGHT = 4, 1.5
OVERSAMPLING = 1.15
"""Tiles are kept this much finer than the segmenter's resolution, since turning them blurs."""


def _rectangles(side: int, count: int, rng: Generator) -> Array:
    mask = np.zeros((side, side), np.float32)
    for left, top, width, height in rng.integers(
        [-20, -20, 15, 15], [side, side, side // 2, side // 2], (count, 4)
    ).tolist():
        cv2.rectangle(mask, (left, top, width, height), 1, -1)
    return mask


class SegmenterTask:
    """A set is drawn from in proportion to the square root of the number of its buildings."""

    def __init__(self, sets: Sequence[list[Tile]], metres_per_pixel: float, cutouts: Sequence[Tile] = ()) -> None:
        self.pixels_per_metre, self.cutouts = 1 / metres_per_pixel, cutouts
        self.tiles = [(tile, apart) for tiles in sets for apart in [keeps_attached_apart(tiles)] for tile in tiles]
        weights = []
        for tiles in sets:
            counts = np.array([len(tile.buildings) for tile in tiles])
            built = np.array([shapely.area(tile.buildings).sum() for tile in tiles])
            worth = (built + 5000) ** (0.45 if tiles[0].covered is None else 1)
            weights.append(worth / worth.sum() * (counts.sum() + 1) ** 0.5)
        self.chances = np.concatenate(weights) / np.concatenate(weights).sum()
        whole = sorted((tile for tile, _ in self.tiles if tile.covered is None), key=lambda tile: len(tile.buildings))
        self.roofs = roofs_of(list({id(tile): tile for tile, _ in self.tiles}.values()))
        self.open_ground = whole[: (len(whole) + 1) // 2]

    def _window(
        self, tile: Tile, apart: bool, on_building: bool, side: int, rng: Generator
    ) -> tuple[Image, Array, Array]:
        """An image; its building, border and border-is-known maps; and where it has imagery."""
        centre = rng.uniform(0.1, 0.9, 2) * tile.image.shape[1::-1]
        if on_building and len(tile.buildings):
            sizes = shapely.length(tile.buildings) + 1
            centre = (
                np.reshape(rng.choice(tile.buildings, p=sizes / sizes.sum()).bounds, (2, 2)).mean(0)
                + rng.uniform(-0.4, 0.4, 2) * side
            )
        inset = np.minimum(side / 2, np.divide(tile.image.shape[1::-1], 2))
        centre = centre.clip(inset, tile.image.shape[1::-1] - inset)
        zoom = HALF_SCALE if min(tile.image.shape[:2]) > 2 * side and rng.random() < HALF_SCALE_SHARE else 0
        scale = rng.lognormal(zoom, 0.22) / OVERSAMPLING
        window_from_tile = Affine.translation(side / 2, side / 2) @ turn(scale, rng) @ Affine.translation(*-centre)
        shapes = shown(tile.buildings, window_from_tile, side)
        image = warp(tile.image, window_from_tile, (side, side))
        if self.cutouts and tile.covered is None and rng.random() < CUTOUT_SHARE:
            pasted = with_cutouts(image, shapes, self.cutouts, scale, self.pixels_per_metre, rng)
            shapes = np.array([*shapes, *pasted], object)
        if rng.random() < SOLAR_SHARE:
            for shape in rng.permutation(polygons_in(shapes))[:4]:
                add_solar_panels(image, shape, self.pixels_per_metre, rng)
        building, border = building_maps(shapes, side, LINE_PX)
        known = np.ones((side, side), np.float32)
        merged = shapes[shapely.area(shapes) < SOLID * shapely.area(shapely.convex_hull(shapes))]
        if not apart and len(merged):
            known -= (1 - MERGED_WEIGHT) * paint(merged, (side, side)) * (border < 0.05)
        covered = np.ones(tile.image.shape[:2], bool) if tile.covered is None else tile.covered
        imagery = warp(covered * np.uint8(255), window_from_tile, (side, side)) > 200
        return image, np.stack([building, border, known]), imagery

    def _example(self, side: int, rng: Generator) -> Batch:
        tile, apart = self.tiles[rng.choice(len(self.tiles), p=self.chances)]
        if farmland := bool(self.open_ground) and rng.random() < FARMLAND_SHARE:
            tile, apart = self.open_ground[rng.integers(len(self.open_ground))], False
        image, labels, imagery = self._window(tile, apart, tile.covered is not None or rng.random() < 0.4, side, rng)
        if farmland:
            image = with_fields(image, labels[0], rng)
        if tile.covered is None and rng.random() < (0.5 if farmland else BEDS_SHARE):
            image = with_beds(image, labels[0], self.pixels_per_metre, rng)
        if tile.covered is not None and self.open_ground:
            # The gaps between stitched crops would give the buildings away: fill them with other ground,
            # in patches, so that a seam says nothing.
            for patches in (_rectangles(side, 6, rng) > 0, np.ones((side, side), bool)):
                filler = self.open_ground[rng.integers(len(self.open_ground))]
                ground, its_labels, there = self._window(filler, False, False, side, rng)
                gap = ~imagery & there & patches
                tint = 0.7 * (image[imagery].mean(0) - ground.mean((0, 1))) if imagery.any() else 0
                image[gap], labels[:, gap] = (ground[gap] + tint).clip(0, 255), its_labels[:, gap]
                imagery |= gap
        elif not farmland and len(self.roofs) > 30 and rng.random() < COPY_PASTE_SHARE:
            image, labels = with_terraces(image, labels, self.roofs, rng)
        if rng.random() < 0.15:
            image = coarsen(image, rng.uniform(1, 3), rng)
        if rng.random() < 0.25:
            image = sharpen(image, rng)
        if rng.random() < 0.2:
            image = compress(image, rng)
        if rng.random() < 0.15:
            imagery &= half_plane(side, side, rng)
        if rng.random() < 0.08:
            imagery &= _rectangles(side, 8, rng) == rng.integers(2)
        image = recolour(image, rng, 1.6 if rng.random() < 0.2 else 1)
        image[~imagery], labels[:2, ~imagery] = BLANK, 0
        return {"image": image, "labels": (labels * 255 + 0.5).astype(np.uint8)}

    def draw(self, rng: Generator, scale: int) -> Batch:
        side = int(rng.choice(SIDES)) + (64 if scale > 1 else 0)
        return stacked([self._example(side, rng) for _ in range(scale * BATCH_PIXELS // side**2)])

    def losses(self, network: SegmenterNetwork, batch: Batch) -> dict[str, Tensor]:
        return self.losses_of(network(batch["image"]), batch)

    def losses_of(self, logits: Tensor, batch: Batch) -> dict[str, Tensor]:
        labels = batch["labels"] / 255
        targets, known = labels[:, :2], F.pad(labels[:, 2:], (0, 0, 0, 0, 1, 0), value=1.0)
        # A border with building on both sides decides between one building and two, and such borders are few.
        between = targets[:, 1:] * (F.avg_pool2d(targets[:, :1], 7, 1, 3) > 0.7)
        weights = known * (1 + PARTY_WALL_WEIGHT * F.pad(between, (0, 0, 0, 0, 1, 0)))
        entropies = cross_entropy(logits, targets, weights) / logits[:, 0].numel()
        return segmenter_losses(entropies, dice(logits.sigmoid() * known, targets))
