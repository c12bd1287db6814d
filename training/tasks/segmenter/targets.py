"""What the segmenter should answer for a window."""

import cv2
import numpy as np
import shapely
from affine import Affine

from ....engine.arrays import Array
from ....engine.frames import fixed_point, move_shapes, paint, rings


def shown(buildings: Array, window_from_tile: Affine, side: int) -> Array:
    """The buildings that reach into a square window, in its pixels."""
    shapes = move_shapes(window_from_tile, buildings)
    return np.asarray(shapely.get_parts(shapes[shapely.intersects(shapes, shapely.box(0, 0, side, side))]))


def building_maps(shapes: Array, side: int, line_px: int) -> tuple[Array, Array]:
    """The share of each pixel that is building, and that is border. `line_px` is a border's width in half pixels."""
    building, lines = np.zeros((side, side), np.float32), np.zeros((2 * side, 2 * side), np.uint8)
    if len(shapes):
        building = paint(shapes, (side, side))
        cv2.polylines(lines, [fixed_point(2 * ring) for ring in rings(shapes)], True, 255, line_px, shift=4)
    return building, cv2.resize(lines, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
