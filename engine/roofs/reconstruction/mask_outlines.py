"""A mapper's outline for a soft mask whose walls run along its axes: a square one, or else a round one."""

import cv2
import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...arrays import Array
from ...frames import largest_outline, move_shapes
from .rectilinear import rectilinear_outline

CORNER_M2, CORNER_SHARE = 0.9, 0.02
"""What a corner of a square outline must mend: an area, and a share of the roof."""
RECTANGLE_FILL = 0.87
"""The share of its box that a rectangle's mask fills, though its corners are rounded."""
ROUND_IOU, SMALLEST_ROUND_M2 = 0.93, 60
"""Any smaller blob looks round."""
CIRCLE = shapely.Point(0, 0).buffer(0.5, quad_segs=8)


def is_rectangle(mask: Array) -> bool:
    inside = (mask > 0.5).astype(np.uint8)
    _, _, width, height = cv2.boundingRect(inside)
    return cv2.countNonZero(inside) > max(RECTANGLE_FILL * width * height, 9)


def _ellipse(mask: Array) -> Polygon | None:
    if is_rectangle(mask) or len(rim := largest_outline(mask > 0.5)) < 12:
        return None
    centre, axes, angle = cv2.fitEllipse(rim.astype(np.float32))
    if not max(axes) < 2 * min(axes):
        return None
    ellipse = move_shapes(Affine.translation(*centre) @ Affine.rotation(angle) @ Affine.scale(*axes), CIRCLE)
    traced = Polygon(rim).buffer(0)
    return ellipse if (ellipse & traced).area > ROUND_IOU * (ellipse | traced).area else None


def mask_outline(mask: Array, cell_m2: float) -> tuple[Polygon, float]:
    """The outline in the mask's cells, and its IoU with the mask."""
    cells = float(mask.sum())
    if cells * cell_m2 > SMALLEST_ROUND_M2 and (ellipse := _ellipse(mask)):
        return ellipse, ROUND_IOU
    return rectilinear_outline(mask, max(CORNER_M2 / cell_m2, CORNER_SHARE * cells))
