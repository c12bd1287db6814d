"""Tells an equirectangular panorama from an ordinary photo."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arrays import BLANK, Image, Size
from .tags import or_none

LEAST_WIDTH_PX, HUGE_PX, WIDEST_LENS_DEGREES = 1000, 5000, 130


def is_tagged(tags: Mapping[str, Any]) -> bool:
    return str(tags.get("ProjectionType")).lower() == "equirectangular"


def may_be_panorama(size: Size, field_of_view: float | None) -> bool:
    """Whether a photo is 2:1, and through no ordinary lens."""
    is_wide = abs(size[0] - 2 * size[1]) <= 2 and size[0] >= LEAST_WIDTH_PX
    return is_wide and (field_of_view is None or field_of_view >= WIDEST_LENS_DEGREES)


def looks_like_panorama(image: Image, size: Size) -> bool:
    """Whether a photo that may be one is huge, or has ends that join."""
    seam, beside = (
        np.abs(image[:, inset].astype(int) - image[:, -1 - inset]).mean() for inset in (0, image.shape[1] // 40)
    )
    return bool(size[0] > HUGE_PX or seam + 1 < beside / 2)


def _cropped_area(tags: Mapping[str, Any]) -> tuple[float, float, float] | None:
    names = "CroppedAreaLeftPixels", "CroppedAreaTopPixels", "CroppedAreaImageWidthPixels"
    left, top, width = (float(tags[name]) / float(tags["FullPanoWidthPixels"]) for name in names)
    return (left, top, width) if 0.1 <= width <= 1 and abs(left) <= 1 and 0 <= top < 0.5 else None


def cropped_area(tags: Mapping[str, Any], size: Size) -> tuple[float, float, float]:
    """The left, top and width of the part of the sphere that a panorama shows, as shares of the sphere's width.

    Without tags that say so, it goes all the way round and has the horizon in its middle.
    """
    return or_none(_cropped_area, tags) or (0, max(0.25 - size[1] / size[0] / 2, 0), 1)


def whole_sphere(image: Image, area: tuple[float, float, float]) -> Image:
    """Pads a part of a panorama to 360° by 180°."""
    left, top, width = (round(share * image.shape[1] / area[2]) for share in (*area[:2], 1))
    if image.shape[:2] == (width // 2, width):
        return image
    sphere = np.full((max(width // 2, 1), width, 3), BLANK, np.uint8)
    sphere[top : top + len(image), : image.shape[1]] = image[: len(sphere) - top]
    return np.roll(sphere, left, 1)
