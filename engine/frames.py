"""Moves points, shapes and images between coordinate frames.

An `Affine` is named for the frames that it joins: `crop_from_image` takes image pixels to crop pixels.
"""

import warnings
from typing import Any

import cv2
import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.errors import NotGeoreferencedWarning

from .arrays import BLANK, Array, Image, Size

# rasterio hides this itself when it traces a mask, but in a way that fails while another thread does the same.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module="rasterio.features")


def move_points(transform: Affine, points: Array) -> Array:
    """Transforms (..., 2) points. Equal points stay equal to the bit, which a matrix product does not promise."""
    t = transform
    return points[..., :1] * (t.a, t.d) + points[..., 1:] * (t.b, t.e) + (t.c, t.f)


def move_shapes(transform: Affine, shapes: Any) -> Any:
    """Transforms one shapely geometry or an array of them."""
    return shapely.transform(shapes, lambda points: move_points(transform, points))


def projected(homography: Array, points: Array) -> Array:
    """Transforms (..., 2) points by a 3 x 3 matrix."""
    moved = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])


def as_complex(points: Array) -> Array:
    """(..., 2) points as x + iy, for which turning is a product and sorting is quick."""
    return np.asarray(points @ (1, 1j))


def as_points(numbers: Array) -> Array:
    """The inverse of `as_complex`."""
    return np.stack([numbers.real, numbers.imag], -1)


def matrix(transform: Affine) -> Array:
    """As a 3 x 3 homography."""
    t = transform
    return np.array([[t.a, t.b, t.c], [t.d, t.e, t.f], [0, 0, 1]], float)


def for_opencv(transform: Affine | Array) -> Array:
    """A transform between two images as the 3 x 3 matrix for OpenCV, which puts whole numbers at pixel centres."""
    homography = matrix(transform) if isinstance(transform, Affine) else transform
    return np.asarray([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]] @ homography @ [[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def warp(image: Image, out_from_image: Affine, size: Size, border: int = cv2.BORDER_CONSTANT) -> Image:
    """Cuts a crop from an image, averaging pixels where it shrinks: quickly, and alike in training and prediction.

    Imagery gets onto the ground's grid by `io.raster.resampling`, which is slower and depends less on a shift.
    """
    scale = abs(out_from_image.determinant) ** 0.5
    if scale < 0.7:
        height, width = image.shape[:2]
        small = max(1, round(width * scale)), max(1, round(height * scale))
        image = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
        out_from_image = out_from_image @ Affine.scale(width / small[0], height / small[1])
    return cv2.warpAffine(image, for_opencv(out_from_image)[:2], size, borderMode=border, borderValue=(BLANK,) * 3)


def warp_mask(mask: Array, out_from_mask: Affine, size: Size) -> Array:
    """Resamples a boolean mask, which is false beyond its border."""
    return cv2.warpAffine(mask.astype(np.uint8), for_opencv(out_from_mask)[:2], size, flags=cv2.INTER_NEAREST) > 0


def fixed_point(points: Array) -> Array:
    """Pixel coordinates as OpenCV's drawing functions take them with `shift=4`."""
    return np.round((points - 0.5) * 16).astype(np.int32)


def rings(shape: Any) -> list[Array]:
    """The closed rings of a polygon or multipolygon, outer and inner, each (n, 2)."""
    if isinstance(shape, shapely.Polygon) and shape and not shapely.get_num_interior_rings(shape):
        return [shapely.get_coordinates(shape)]
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def paint(shape: Any, size: Size, shrink: int = 1) -> Array:
    """The share of each pixel that a polygon covers, as float32, on a grid `shrink` times coarser than `size`."""
    canvas = np.zeros((size[1] * 2, size[0] * 2), np.uint8)
    cv2.fillPoly(canvas, [fixed_point(ring * 2) for ring in rings(shape)], 255, shift=4)
    small = cv2.resize(canvas, (size[0] // shrink, size[1] // shrink), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32) / 255


def trace(mask: Array) -> Array:
    """The polygons of a boolean mask's 4-connected regions, along its pixels' sides."""
    pixels = mask.astype(np.uint8)
    outlines = (shape["coordinates"] for shape, _ in rasterio.features.shapes(pixels, pixels, connectivity=4))
    return np.array([shapely.Polygon(outer, holes) for outer, *holes in outlines], object)


def largest_outline(mask: Array) -> Array:
    """The (n, 2) outer ring of a mask's largest region, or no points. It takes a tenth of the time of `trace`."""
    # OpenCV joins pixel centres, so it is given the corners of the mask's pixels as its pixels.
    corners = cv2.dilate(cv2.copyMakeBorder(mask.astype(np.uint8), 0, 1, 0, 1, cv2.BORDER_CONSTANT), np.ones((2, 2)))
    outlines = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(max(outlines, key=cv2.contourArea, default=np.empty(0)), float).reshape(-1, 2)


def polygons_in(shapes: Any) -> Array:
    """The non-empty polygons among the parts of one geometry or many."""
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return np.asarray(parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)])
