"""Teaches the finder to tell attached buildings apart. Most labelled sets merge them, or show few."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import Array, Image
from ...engine.frames import polygons_in, warp
from .tiles import Tile

BOXY, SHORTEST_PX, LONGEST_PX = 0.85, 10, 90
DECOY_SHARE = 0.25
"""So many of the pieces are open ground, or all that looks pasted would pass for a building."""
HOUSE_PX = 24
"""The usual length of a house in a window."""


def roofs_of(tiles: Sequence[Tile]) -> list[Image]:
    """Upright pictures of the whole, rectangular roofs, tile by tile."""
    roofs = []
    for tile in tiles:
        shapes = polygons_in(tile.buildings)
        boxes, inner = shapely.oriented_envelope(shapes), shapely.box(1, 1, *np.subtract(tile.image.shape[1::-1], 1))
        for box in boxes[(shapely.area(shapes) > BOXY * shapely.area(boxes)) & shapely.contains(inner, boxes)]:
            first, origin, last = shapely.get_coordinates(box)[:3]
            sides = np.array([first - origin, last - origin])
            size = np.hypot(*sides.T).round().astype(int)
            if size.min() >= SHORTEST_PX and size.max() <= LONGEST_PX:
                tile_from_roof = Affine(*np.column_stack([(sides / size[:, None]).T, origin]).ravel())
                roofs.append(warp(tile.image, ~tile_from_roof, tuple(size.tolist())))
    return roofs


def _rows(roofs: Sequence[Image], side: int, rng: Generator) -> list[tuple[int, int, Image]]:
    """Roofs and their top-left corners, wall to wall. They come from one place, so that colour says little."""
    placed, top, middle = [], rng.uniform(0, 0.3 * side), rng.integers(len(roofs))
    reach, house = rng.choice([8, 40, 400]), HOUSE_PX * rng.lognormal(0, 0.25)
    while top < side:
        left, right = rng.uniform(-0.1, 0.4) * side, rng.uniform(0.6, 1.1) * side
        while left < right:
            roof = np.rot90(roofs[(middle + rng.integers(reach)) % len(roofs)], int(rng.integers(4)))
            scale = (house / max(roof.shape)) ** 0.75 * rng.lognormal(0, 0.25, 2)
            size = np.maximum(roof.shape[1::-1] * scale, 6).astype(int)
            roof = cv2.convertScaleAbs(
                cv2.resize(roof, size.tolist(), interpolation=cv2.INTER_AREA), alpha=rng.lognormal(0, 0.08)
            )
            placed.append((max(int(left), 0), max(int(top + rng.normal(0, 0.12 * house)), 0), roof))
            left = max(left, 0) + size[0] + rng.choice([0, 0, 0, 1, 2, 5, house])
        top += house * rng.choice([0.85, 1, 1.4, 2.5])
    return [placed[index] for index in rng.permutation(len(placed))]


def with_terraces(image: Image, labels: Array, roofs: Sequence[Image], rng: Generator) -> tuple[Image, Array]:
    """Builds rows of real roofs on a window, each casting a shadow on what is already there."""
    side = len(image)
    town, marks = np.zeros((side, side, 3), np.uint8), np.zeros((side, side, 4), np.uint8)
    building, border, cover, shadow = range(4)
    sun, dark = rng.normal(0, 2.5, 2), rng.uniform(0, 150)
    for left, top, roof in _rows(roofs, side, rng):
        x, y = np.maximum((left, top) + sun * rng.random(), 0).round().astype(int)
        marks[y : y + roof.shape[0], x : x + roof.shape[1], shadow] = dark
        place = np.s_[top : top + roof.shape[0], left : left + roof.shape[1]]
        height, width = town[place].shape[:2]
        row, column = rng.integers([side - height + 1, side - width + 1])
        elsewhere = np.s_[row : row + height, column : column + width]
        if (
            rng.random() < DECOY_SHARE
            and not labels[building][elsewhere].any()
            and not marks[place][..., building].any()
        ):
            town[place], marks[place] = image[elsewhere], (0, 0, 255, 0)
            continue
        town[place], marks[place] = roof[:height, :width], (255, 0, 255, 0)
        ring = marks[max(top - 1, 0) : place[0].stop + 1, max(left - 1, 0) : place[1].stop + 1, border]
        ring[:2] = ring[-2:] = ring[:, :2] = ring[:, -2:] = 255
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    turned, shares = (
        cv2.warpAffine(town, turn, (side, side)),
        cv2.warpAffine(marks, turn, (side, side)) / np.float32(255),
    )
    built = (turned + image * (1 - shares[..., [cover]])) * (1 - shares[..., [shadow]])
    mixed = labels * (1 - shares[..., cover])
    mixed[0] += shares[..., building]
    mixed[2] += shares[..., cover]
    mixed[1:] = np.maximum(mixed[1:], shares[..., border])
    return built.clip(0, 255).astype(np.uint8), mixed
