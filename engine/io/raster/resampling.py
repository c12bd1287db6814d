"""Takes a raster's pixels to another grid, so that it matters little how the two happen to lie.

Block averages and linear interpolation leave more or less of a fine pattern with each shift by a pixel, and the
segmenter's borders come and go with it. So pixels are averaged only part of the way, and a Gaussian does the rest.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import shapely
from affine import Affine

from ...arrays import BLANK, Array, Image, Size
from ...frames import for_opencv, move_points, move_shapes, warp_mask

SIGMA = 0.45
"""In pixels of the coarser grid."""
CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


def _strides(image_from_out: Affine) -> Array:
    """The pixels of an image, along its x and its y, that one pixel of the other grid spans."""
    t = image_from_out
    return np.hypot((t.a, t.d), (t.b, t.e))


def plan_read(pixels_from_out: Affine, size: Size, raster: Size, can_average: bool) -> tuple[Array, Array, int]:
    """The top-left and bottom-right corners of the pixels that a grid needs, and how many in a row make one."""
    strides = _strides(pixels_from_out)
    step = max(int(strides.min() + 0.04) // (2 if can_average else 4), 1)
    corners = move_points(pixels_from_out, CORNERS * size)
    reach = 2 * step + 3 * SIGMA * strides
    # Whole steps, counted from the raster's corner, give a place the same values whichever window holds it.
    steps = np.array([np.floor((corners.min(0) - reach) / step), np.ceil((corners.max(0) + reach) / step)])
    low, high = (steps * step).clip(0, raster)
    return low, high, step


def _is_whole_shift(transform: Affine) -> bool:
    t = transform
    is_shift = max(abs(t.a - 1), abs(t.b), abs(t.d), abs(t.e - 1)) < 1e-6
    return is_shift and max(abs(t.c - round(t.c)), abs(t.f - round(t.f))) < 0.01


def shared_grid(extent: shapely.Geometry, grids: Sequence[Affine]) -> tuple[Affine, Size] | None:
    """If rasters are pieces of one, its `map_from_pixels` and its size."""
    if not all(_is_whole_shift(~grids[0] @ grid) for grid in grids):
        return None
    left, top, right, bottom = map(round, move_shapes(~grids[0], extent).bounds)
    return grids[0] @ Affine.translation(left, top), (right - left, bottom - top)


def blank(size: Size) -> tuple[Image, Array]:
    """An image with no data, and its mask."""
    return np.full((size[1], size[0], 3), BLANK, np.uint8), np.zeros(size[::-1], bool)


def _blanked(image: Image, valid: Array) -> Image:
    return image if valid.all() else cv2.copyTo(image, valid.view(np.uint8), np.full_like(image, BLANK))


def resample(image: Image, valid: Array, out_from_image: Affine, size: Size, step: int = 1) -> tuple[Image, Array]:
    """An image and its mask of data on another grid. First, `step` pixels in a row are averaged into one."""
    image, image_from_out, sides = _blanked(image, valid), ~out_from_image, np.array(valid.shape[::-1])
    corners = move_points(image_from_out, CORNERS * size)
    is_inside = corners.min() > -0.1 and (corners < sides + 0.1).all()
    if (is_shift := _is_whole_shift(out_from_image)) and is_inside:
        left, top = round(image_from_out.c), round(image_from_out.f)
        place = np.s_[top : top + size[1], left : left + size[0]]
        return image[place].copy(), valid[place].copy()
    valid = np.ones(size[::-1], bool) if is_inside and valid.all() else warp_mask(valid, out_from_image, size)
    if step > 1:
        fewer = -(-sides // step)
        image = cv2.resize(image, fewer.tolist(), interpolation=cv2.INTER_AREA)
        out_from_image = out_from_image @ Affine.scale(*sides / fewer)
    if not is_shift:
        along_x, along_y = SIGMA * np.sqrt((_strides(~out_from_image) ** 2 - 1).clip(1e-4))
        image = cv2.GaussianBlur(image, (0, 0), along_x, sigmaY=along_y, borderType=cv2.BORDER_REPLICATE)
    matrix, method = for_opencv(out_from_image)[:2], cv2.INTER_NEAREST if is_shift else cv2.INTER_CUBIC
    return _blanked(cv2.warpAffine(image, matrix, size, flags=method, borderMode=cv2.BORDER_REPLICATE), valid), valid


def read_picture(image: Image, out_from_image: Affine, size: Size) -> tuple[Image, Array]:
    """An image in memory on another grid, and where it has data there, just as a raster of it would be read."""
    low, high, step = plan_read(~out_from_image, size, (image.shape[1], image.shape[0]), can_average=True)
    if not (low < high).all():
        return blank(size)
    left, top, right, bottom = np.append(low, high).astype(int).tolist()
    part = image[top:bottom, left:right]
    return resample(part, np.ones(part.shape[:2], bool), out_from_image @ Affine.translation(left, top), size, step)
