"""Paints one city block: lawns, roads, drives, shadows, roofs and trees."""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ..arrays import Array, Image
from ..frames import move_shapes, paint
from .houses import House

BLOCK_M, ROAD_M = 96, 6
SHADOW = np.array([0.3, -0.42])
"""Where the shadow of a point one metre up falls."""
TILES = [(168, 96, 74), (150, 82, 66), (118, 116, 118), (92, 94, 102), (140, 122, 106), (176, 124, 96)]
FLAT_ROOFS = [(190, 188, 182), (158, 160, 162), (205, 203, 200)]


class Canvas:
    """An RGB picture of a block, addressed in metres."""

    def __init__(self, side: int, rng: Generator) -> None:
        self.side, self.rng, self.scale = side, rng, side / BLOCK_M
        self.pixels = np.zeros((side, side, 3), np.float32)
        self.grain = 1 + 0.035 * self.noise(0.25) + 0.025 * self.noise(1.2)

    def noise(self, metres: float) -> Array:
        """(side, side, 1) smooth noise with blotches of about this size."""
        coarse = self.rng.standard_normal((round(BLOCK_M / metres),) * 2, np.float32)
        method = cv2.INTER_CUBIC if len(coarse) < self.side else cv2.INTER_AREA
        return np.asarray(cv2.resize(coarse, (self.side, self.side), interpolation=method)[..., None])

    def fill(
        self, shape: shapely.Geometry, colour: Array | Sequence[float], texture: Array | None = None, opacity: float = 1
    ) -> None:
        shape = move_shapes(Affine.scale(self.scale), shape)
        left, top, right, bottom = np.add(shape.bounds, [-1, -1, 2, 2]).clip(0, self.side).astype(int).tolist()
        if right > left and bottom > top:
            window = np.s_[top:bottom, left:right]
            cover = opacity * paint(move_shapes(Affine.translation(-left, -top), shape), (right - left, bottom - top))
            coat = (self.grain if texture is None else texture)[window] * np.asarray(colour, np.float32)
            self.pixels[window] += (coat - self.pixels[window]) * cover[..., None]

    def shadow(self, shape: shapely.Geometry, height: float) -> None:
        casts = [move_shapes(Affine.translation(*SHADOW * height * share), shape) for share in np.linspace(0, 1, 9)]
        self.fill(shapely.union_all(casts), (14, 20, 30), opacity=0.68)


def _roof(canvas: Canvas, house: House, rng: Generator) -> None:
    colour = rng.choice(FLAT_ROOFS if house.kind == "flat" else TILES) * rng.uniform(0.9, 1.1)
    canvas.fill(house.outline, colour)
    for face, slope in zip(house.faces, house.slopes, strict=True):
        canvas.fill(face, colour * (1 - 0.55 * slope @ SHADOW))
    canvas.fill(shapely.union_all(shapely.boundary(house.faces)).buffer(0.08, quad_segs=1), colour * 1.2, opacity=0.55)
    spot = house.faces[0].centroid
    chimney = spot.buffer(0.3, cap_style="square")
    canvas.shadow(chimney, 1.2)
    canvas.fill(chimney, (170, 165, 160))


def paint_block(houses: Sequence[House], side: int, rng: Generator) -> Image:
    """A block as `side` x `side` pixels. Its houses are in metres from its top-left corner."""
    built = shapely.union_all([house.outline for house in houses])
    trees = [shapely.Point(at).buffer(radius, 5) for *at, radius in rng.uniform([11, 11, 1.8], [91, 91, 3.8], (30, 3))]
    trees = [tree for tree in trees if not tree.dwithin(built, 1)]
    canvas = Canvas(side, rng)
    dry = (0.4 + 0.18 * canvas.noise(14) + 0.1 * canvas.noise(3)).clip(0, 1)
    canvas.pixels[:] = ((1 - dry) * (74, 100, 60) + dry * (128, 124, 88)) * canvas.grain**1.6
    for house in houses:
        x, y = house.outline.centroid.coords[0]
        end = min([(x, 0), (0, y), (x, BLOCK_M), (BLOCK_M, y)], key=lambda end: abs(end[0] - x) + abs(end[1] - y))
        if (drive := shapely.LineString([(x, y), end])).length < 30:
            canvas.fill(drive.buffer(1.3, cap_style="flat"), (150, 146, 138))
    for width, colour in ((ROAD_M / 2 + 1.2, (160, 158, 152)), (ROAD_M / 2, (98, 99, 103))):
        canvas.fill(shapely.box(0, 0, BLOCK_M, BLOCK_M).exterior.buffer(width), colour)
    for thing, height in [(house.outline, house.height) for house in houses] + [(tree, 5) for tree in trees]:
        canvas.shadow(thing, height)
    for house in houses:
        _roof(canvas, house, rng)
    leaves = 1 + 0.2 * canvas.noise(0.9) + 0.12 * canvas.noise(0.35)
    for tree in trees:
        canvas.fill(tree, np.multiply((52, 80, 46), rng.uniform(0.8, 1.25)), leaves)
    return cv2.GaussianBlur(canvas.pixels, (0, 0), 0.55).clip(0, 255).astype(np.uint8)
