"""Takes a raster's pixels to another grid, so that it matters little how the two happen to lie.

Block averages and linear interpolation leave more or less of a fine pattern with each shift by a pixel, and the
finder's borders come and go with it. So pixels are averaged only part of the way, and a Gaussian does the rest.
"""

import cv2
import numpy as np
from affine import Affine

from ..arrays import Array, Image, Size
from ..frames import for_opencv, move_points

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


def resample(image: Image, out_from_image: Affine, size: Size) -> Image:
    along_x, along_y = SIGMA * np.sqrt((_strides(~out_from_image) ** 2 - 1).clip(1e-4))
    smooth = cv2.GaussianBlur(image, (0, 0), along_x, sigmaY=along_y, borderType=cv2.BORDER_REPLICATE)
    matrix = for_opencv(out_from_image)[:2]
    return cv2.warpAffine(smooth, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
