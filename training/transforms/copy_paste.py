"""Copy-paste augmentation with rows of attached buildings. Most labelled sets merge them, or show few."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import Array, Image
from ...engine.frames import polygons_in, warp
from ..datasets.tiles import Tile

BOXY, SHORTEST_PX, LONGEST_PX = 0.85, 10, 90
DECOY_SHARE = 0.25
"""So many of the pieces are open ground, or all that looks pasted would pass for a building."""
PAVED_SHARE = 0.5
DARKEST, GREENEST = 80, 1.05
HOUSE_PX = 24
"""The usual length of a house in a window."""


def _in_plain_view(roof: Image) -> bool:
    """One under trees or in shade would suggest that lawns and shadows are buildings."""
    red, green, blue, _ = cv2.mean(roof)
    return bool(red + green + blue > 3 * DARKEST and green < GREENEST * (red + blue) / 2)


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
    return [roof for roof in roofs if _in_plain_view(roof)]


def _sized(roof: Image, size: Array, rng: Generator) -> Image:
    resized = cv2.resize(roof, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(resized, alpha=rng.lognormal(0, 0.08))


def _furnish(roof: Image, other: Image, sun: Array, rng: Generator) -> None:
    """Puts a stair head, tanks and a parapet on a roof. None of them is a building of its own."""
    size = np.array(roof.shape[1::-1])
    if rng.random() < 0.3:
        roof[:] = 0.5 * roof + 0.5 * rng.uniform(110, 190) * rng.lognormal(0, 0.02, 3)
    if rng.random() < 0.7:
        part = _sized(other, np.maximum(size * rng.uniform(0.25, 0.65, 2), 3), rng)
        room = size - part.shape[1::-1]
        corner = (room * rng.uniform(-0.6, 1.6, 2)).clip(0, room)
        for (x, y), dark in (corner + 0.5 * sun, True), (corner, False):
            place = roof[max(int(y), 0) :, max(int(x), 0) :][: len(part), : part.shape[1]]
            place[:] = place * rng.uniform(0.5, 0.9) if dark else part
    for x, y in rng.integers(0, size - 1, (rng.integers(6), 2)):
        roof[y : y + rng.integers(2, 4), x : x + rng.integers(2, 4)] = rng.uniform(20, 230) + rng.uniform(-20, 20, 3)
    if rng.random() < 0.5:
        cv2.rectangle(roof, (0, 0, *size.tolist()), [rng.uniform(150, 220)] * 3)


def _rows(roofs: Sequence[Image], side: int, sun: Array, rng: Generator) -> list[tuple[int, int, Image]]:
    """Roofs and their top-left corners, wall to wall. They come from one place, so that colour says little."""
    placed, top, middle = [], rng.uniform(0, 0.3 * side), rng.integers(len(roofs))
    reach, house, furnished = rng.choice([8, 40, 400]), HOUSE_PX * rng.lognormal(0, 0.25), rng.choice([0, 0.5, 0.9])
    while top < side:
        left, right, depth = rng.uniform(-0.1, 0.4) * side, rng.uniform(0.6, 1.1) * side, rng.choice([1, 1, 1.6])
        while left < right:
            roof, other = (roofs[(middle + step) % len(roofs)] for step in rng.integers(reach, size=2))
            roof = np.rot90(roof, int(rng.integers(4)))
            scale = (house / max(roof.shape)) ** 0.75 * rng.lognormal(0, 0.25, 2) * (1, depth)
            roof = _sized(roof, np.maximum(roof.shape[1::-1] * scale, 6), rng)
            if min(roof.shape[:2]) > 11 and rng.random() < furnished:
                _furnish(roof, other, sun, rng)
            placed.append((max(int(left), 0), max(int(top + rng.normal(0, 0.12 * house)), 0), roof))
            left = max(left, 0) + roof.shape[1] + rng.choice([0, 0, 0, 1, 2, 5, house])
        top += house * depth * rng.choice([0.85, 1, 1.4, 2.5])
    return [placed[index] for index in rng.permutation(len(placed))]


def _paved(image: Image, buildings: Array, rng: Generator) -> Image:
    """Turns lawns to concrete or soil, and trees to rubble."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    ground = (grey - grey.mean()) * rng.uniform(0.4, 1.1) + rng.uniform(85, 150)
    tint = 1 + rng.uniform(-0.02, 0.14) * np.array([1, 0, -1])
    share = rng.uniform(0.6, 1) * (1 - buildings[..., None])
    return (share * ground[..., None] * tint + (1 - share) * image).clip(0, 255).astype(np.uint8)


def with_terraces(image: Image, labels: Array, roofs: Sequence[Image], rng: Generator) -> tuple[Image, Array]:
    """Builds rows of real roofs on a window, each casting a shadow on what is already there."""
    side = len(image)
    if rng.random() < PAVED_SHARE:
        image = _paved(image, labels[0], rng)
    town, marks = np.zeros((side, side, 3), np.uint8), np.zeros((side, side, 4), np.uint8)
    building, border, cover, shadow = range(4)
    sun, dark = rng.normal(0, rng.choice([2.5, 6]), 2), rng.uniform(0, 150)
    for left, top, roof in _rows(roofs, side, sun, rng):
        place = np.s_[top : top + roof.shape[0], left : left + roof.shape[1]]
        height, width = town[place].shape[:2]
        row, column = rng.integers([side - height + 1, side - width + 1])
        elsewhere = np.s_[row : row + height, column : column + width]
        if (
            rng.random() < DECOY_SHARE
            and not labels[building][elsewhere].any()
            and not marks[place][..., building].any()
        ):
            town[place], marks[place][..., cover] = image[elsewhere], 255
            continue
        for x, y in np.maximum((left, top) + np.outer([0.5, 1], sun * rng.random()), 0).round().astype(int):
            marks[y : y + roof.shape[0], x : x + roof.shape[1], shadow] = dark
        town[place], marks[place] = roof[:height, :width], (255, 0, 255, 0)
        ring = marks[max(top - 1, 0) : place[0].stop + 1, max(left - 1, 0) : place[1].stop + 1, border]
        ring[:2] = ring[-2:] = ring[:, :2] = ring[:, -2:] = 255
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    turned, shares = (
        cv2.warpAffine(town, turn, (side, side)),
        cv2.warpAffine(marks, turn, (side, side)) / np.float32(255),
    )
    mixed = labels * (1 - shares[..., cover])
    mixed[0] += shares[..., building]
    mixed[2] += shares[..., cover]
    mixed[1:] = np.maximum(mixed[1:], shares[..., border])
    # Alleys see little of the sky.
    gloom = rng.uniform(0, 0.6) * cv2.blur(mixed[0], (11, 11)) * (1 - mixed[0])
    light = (1 - shares[..., shadow]) * (1 - gloom)
    return ((turned + image * (1 - shares[..., [cover]])) * light[..., None]).clip(0, 255).astype(np.uint8), mixed
