"""Moves points, shapes and images between coordinate frames.

An `Affine` is named for the frames that it joins: `crop_from_image` takes image pixels to crop pixels.
"""

from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine

from .arrays import BLANK, Array, Image, Size


def move_points(transform: Affine, points: Array) -> Array:
    """Transforms (..., 2) points."""
    matrix = np.reshape(transform[:6], (2, 3))
    return points @ matrix[:, :2].T + matrix[:, 2]


def move_shapes(transform: Affine, shapes: Any) -> Any:
    """Transforms one shapely geometry or an array of them."""
    return shapely.transform(shapes, lambda points: move_points(transform, points))


def warp(image: Image, out_from_image: Affine, size: Size, border: int = cv2.BORDER_CONSTANT) -> Image:
    """Resamples an image into another frame, averaging pixels where it shrinks."""
    scale = abs(out_from_image.determinant) ** 0.5
    if scale < 0.7:
        height, width = image.shape[:2]
        small = max(1, round(width * scale)), max(1, round(height * scale))
        image = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
        out_from_image = out_from_image @ Affine.scale(width / small[0], height / small[1])
    # OpenCV puts whole numbers at pixel centres.
    centred = Affine.translation(-0.5, -0.5) @ out_from_image @ Affine.translation(0.5, 0.5)
    return cv2.warpAffine(image, np.reshape(centred[:6], (2, 3)), size, borderMode=border, borderValue=(BLANK,) * 3)


def fixed_point(points: Array) -> Array:
    """Pixel coordinates as OpenCV's drawing functions take them with `shift=4`."""
    return np.round((points - 0.5) * 16).astype(np.int32)


def rings(shape: Any) -> list[Array]:
    """The closed rings of a polygon or multipolygon, outer and inner, each (n, 2)."""
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def paint(shape: Any, size: Size, shrink: int = 1) -> Array:
    """The share of each pixel that a polygon covers, as float32, on a grid `shrink` times coarser than `size`."""
    canvas = np.zeros((size[1] * 2, size[0] * 2), np.uint8)
    cv2.fillPoly(canvas, [fixed_point(ring * 2) for ring in rings(shape)], 255, shift=4)
    small = cv2.resize(canvas, (size[0] // shrink, size[1] // shrink), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / 255
