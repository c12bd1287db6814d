"""A wall as if seen from straight ahead."""

import cv2
import numpy as np
from affine import Affine

from ...arrays import Array, Image
from ...frames import for_opencv, matrix, projected
from ...io.photos.reading import Photo
from .vanishing import frontal, sides
from .window_grid import ray_from_photo

VIEW_PX = 4096
"""The most pixels along the longer side of a view."""


def rectified(photo: Photo, quads: Array, field_of_view: float | None) -> Image:
    """The part of a wall around its windows, whose `quads` are in the full photo's pixels."""
    homography = frontal(quads)
    # A step along either axis of the wall is as long as the ray to that axis's vanishing point.
    steps = np.linalg.norm(ray_from_photo(photo.size, field_of_view) @ np.linalg.inv(homography)[:, :2], axis=0)
    homography = np.diag([*steps, 1]) @ homography
    flat = projected(homography, quads)
    heights = np.hypot(*sides(flat)[1].T)
    low, high = flat.min((0, 1)) - np.median(heights), flat.max((0, 1)) + np.median(heights)
    shrink = np.divide(photo.image.shape[1::-1], photo.size)
    scale = min((np.hypot(*sides(quads)[1].T) * shrink[1] / heights).max(), VIEW_PX / (high - low).max())
    view_from_wall = Affine.scale(scale) @ Affine.translation(*-low)
    view_from_image = matrix(view_from_wall) @ homography @ matrix(~Affine.scale(*shrink))
    size = np.maximum(scale * (high - low), 1).astype(int).tolist()
    return cv2.warpPerspective(photo.image, for_opencv(view_from_image), size, flags=cv2.INTER_CUBIC)
