"""Takes a raster's pixels to another grid, so that it matters little how the two happen to lie.

Block averages and linear interpolation leave more or less of a fine pattern with each shift by a pixel, and the
finder's borders come and go with it. So pixels are averaged only part of the way, and a Gaussian does the rest.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine

from ...arrays import Array, Image, Size
from ...frames import for_opencv, move_points, move_shapes

SIGMA = 0.45
"""In pixels of the coarser grid."""


def _strides(image_from_out: Affine) -> Array:
    """The pixels of an image, along its x and its y, that one pixel of the other grid spans."""
    t = image_from_out
    return np.hypot((t.a, t.d), (t.b, t.e))


def plan_read(pixels_from_out: Affine, size: Size, raster: Size, can_average: bool) -> tuple[Array, Array, int]:
    """The top-left and bottom-right corners of the pixels that a grid needs, and how many in a row make one."""
    strides = _strides(pixels_from_out)
    step = max(int(strides.min() + 0.04) // (2 if can_average else 4), 1)
    corners = move_points(pixels_from_out, np.multiply([(0, 0), (1, 0), (0, 1), (1, 1)], size))
    reach = 2 * step + 3 * SIGMA * strides
    # Whole steps, counted from the raster's corner, give a place the same values whichever window holds it.
    steps = np.array([np.floor((corners.min(0) - reach) / step), np.ceil((corners.max(0) + reach) / step)])
    low, high = (steps * step).clip(0, raster)
    return low, high, step


def _is_whole_shift(transform: Affine) -> bool:
    a, b, x, d, e, y = transform[:6]
    return max(abs(a - 1), abs(b), abs(d), abs(e - 1)) < 1e-6 and max(abs(x - round(x)), abs(y - round(y))) < 0.01


def shared_grid(extent: shapely.Geometry, grids: Sequence[Affine]) -> tuple[Affine, Size] | None:
    """If rasters are pieces of one, its `map_from_pixels` and its size."""
    if not all(_is_whole_shift(~grids[0] @ grid) for grid in grids):
        return None
    left, top, right, bottom = map(round, move_shapes(~grids[0], extent).bounds)
    return grids[0] @ Affine.translation(left, top), (right - left, bottom - top)


def resample(image: Image, out_from_image: Affine, size: Size) -> Image:
    matrix, method = for_opencv(out_from_image)[:2], cv2.INTER_NEAREST
    if not _is_whole_shift(out_from_image):
        along_x, along_y = SIGMA * np.sqrt((_strides(~out_from_image) ** 2 - 1).clip(1e-4))
        image = cv2.GaussianBlur(image, (0, 0), along_x, sigmaY=along_y, borderType=cv2.BORDER_REPLICATE)
        method = cv2.INTER_CUBIC
    return cv2.warpAffine(image, matrix, size, flags=method, borderMode=cv2.BORDER_REPLICATE)
