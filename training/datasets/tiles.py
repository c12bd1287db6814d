"""Labelled ground for the segmenter: whole tiles, and scenes stitched from georeferenced roof crops."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from ...engine.arrays import BLANK, Array, Image
from ...engine.frames import move_shapes, warp
from .indexes import BUILDINGS, Row

STITCHED_METRES = 160
GEOREFERENCED = "bounds", "metres_per_pixel"


@dataclass(frozen=True)
class Tile:
    image: Image
    buildings: Array
    """Polygons in the image's pixels."""
    covered: Array | None = None
    """Where a stitched tile has imagery."""


def _rescaled(row: Row, metres_per_pixel: float, buildings: Array) -> Tile:
    image = row.image()
    size = np.maximum(np.round(np.multiply(image.shape[1::-1], row.metres_per_pixel / metres_per_pixel)), 1)
    tile_from_image = Affine.scale(*size / image.shape[1::-1])
    return Tile(warp(image, tile_from_image, (int(size[0]), int(size[1]))), move_shapes(tile_from_image, buildings))


def _stitched(rows: list[Row], metres_per_pixel: float) -> list[Tile]:
    if lacking := next((row for row in rows if not row.has(GEOREFERENCED)), None):
        raise lacking.refusal(
            "roof crops train the segmenter by themselves only if they have bounds and metres_per_pixel"
        )
    bounds = np.array([row.bounds() for row in rows])
    units_per_metre = (bounds[0, 2] - bounds[0, 0]) / (rows[0].size[0] * rows[0].metres_per_pixel)
    pixel = metres_per_pixel * units_per_metre
    boxes = bounds[:, [0, 3, 2, 1]] / pixel * [1, -1, 1, -1]
    pieces, outlines = [], []
    for row, (left, top, right, bottom) in zip(rows, boxes, strict=True):
        scene_from_image = Affine.translation(left, top) @ Affine.scale(
            *np.divide([right - left, bottom - top], row.size)
        )
        pieces.append((row.image(), scene_from_image))
        outlines.append(move_shapes(scene_from_image, shapely.union_all(row.graph().faces())))
    tree, side = shapely.STRtree(shapely.box(*boxes.T)), round(STITCHED_METRES / metres_per_pixel)
    tiles = []
    for origin in np.unique((boxes[:, :2] + boxes[:, 2:]) // (2 * side), axis=0) * side:
        image, covered = np.full((side, side, 3), BLANK, np.uint8), np.zeros((side, side), bool)
        near = tree.query(shapely.box(*origin, *origin + side))
        for index in near:
            low = np.ceil(boxes[index, :2] - origin).clip(0, side).astype(int)
            high = np.floor(boxes[index, 2:] - origin).clip(0, side).astype(int)
            if (high > low).all():
                piece, scene_from_image = pieces[index]
                window = np.s_[low[1] : high[1], low[0] : high[0]]
                size = int(high[0] - low[0]), int(high[1] - low[1])
                image[window] = warp(piece, Affine.translation(*-origin - low) @ scene_from_image, size)
                covered[window] = True
        buildings = move_shapes(Affine.translation(*-origin), np.array([outlines[i] for i in near], object))
        tiles.append(Tile(image, buildings[~shapely.is_empty(buildings)], covered))
    return tiles


def cutouts_of(rows: list[Row], metres_per_pixel: float) -> list[Tile]:
    """Roof crops with their one outline each, for pasting into tiles."""
    cutouts = [_rescaled(row, metres_per_pixel, np.array([shapely.union_all(row.graph().faces())])) for row in rows]
    return [cutout for cutout in cutouts if isinstance(cutout.buildings[0], shapely.Polygon)]


def tiles_of(rows: list[Row], metres_per_pixel: float) -> list[Tile]:
    if rows[0].has(BUILDINGS):
        return [_rescaled(row, metres_per_pixel, row.buildings()) for row in rows]
    return _stitched(rows, metres_per_pixel)


def keeps_attached_apart(tiles: list[Tile]) -> bool:
    """Whether a set draws attached buildings one by one. One traced from masks never has two that touch."""
    touching = sum(
        shapely.STRtree(tile.buildings).query(tile.buildings, "dwithin", 0.3).shape[1] - len(tile.buildings)
        for tile in tiles
        if len(tile.buildings)
    )
    return bool(touching > 0.02 * sum(len(tile.buildings) for tile in tiles))
