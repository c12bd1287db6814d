"""A wall as if seen from straight ahead."""

import cv2
import numpy as np
from affine import Affine

from ...arrays import Array, Image
from ...errors import InputError
from ...frames import for_opencv, matrix, projected
from ...io.photos.camera import Camera
from ...io.photos.reading import Photo
from .vanishing import in_proportion, sides

VIEW_PX = 4096
"""The most pixels along the longer side of a view."""


def rectified(photo: Photo, quads: Array, field_of_view: float | None) -> Image:
    """The part of a wall around its windows, whose `quads` are in the full photo's pixels."""
    view = (camera := Camera(photo.size, field_of_view)).facing(quads)
    in_view = camera.to_view(view, quads)
    if np.isnan(in_view).any():
        raise InputError("These windows lie on both sides of the camera, so they are not of one wall.")
    homography = in_proportion(in_view, view.ray_from_view)
    flat = projected(homography, in_view)
    heights = np.hypot(*sides(flat)[1].T)
    low, high = flat.min((0, 1)) - np.median(heights), flat.max((0, 1)) + np.median(heights)
    shrink = np.divide(photo.image.shape[1::-1], photo.size)
    scale = min((np.hypot(*sides(quads)[1].T) * shrink[1] / heights).max(), VIEW_PX / (high - low).max())
    output_from_view = matrix(Affine.scale(scale) @ Affine.translation(*-low)) @ homography
    size = np.maximum(scale * (high - low), 1).astype(int).tolist()
    if camera.is_panorama:
        return camera.render(photo.image, view.ray_from_view @ np.linalg.inv(output_from_view), size)
    output_from_image = output_from_view @ matrix(~Affine.scale(*shrink))
    return cv2.warpPerspective(photo.image, for_opencv(output_from_image), size, flags=cv2.INTER_CUBIC)
