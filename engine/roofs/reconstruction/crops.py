"""Chooses the crop from which a roof is predicted.

A crop is turned so that the building's walls run along its axes, with the longer side across. That takes
about a third fewer pixels than a north-up box, and spares the network from learning every rotation.
"""

import cv2
import numpy as np
import shapely
from affine import Affine
from scipy.ndimage import gaussian_filter1d
from shapely import Polygon

from ...arrays import BLANK, Array, Image, Size
from ...frames import move_points, move_shapes, paint, warp
from ..detail import Detail

STEP, SMALLEST, LARGEST = 32, 64, 352
LOCATING_SIZE = (128, 128)
"""The crop in which the roof is first located when there is only a box round it."""
BOX_PROMPT = -1.0
"""The prompt inside such a box. Its sign tells the network that this is no outline."""
ASSUMED_METRES = 19.0
"""The longer side of a roof's picture whose resolution is not known."""
PIXELS_FOR_20_METRES = {Detail.OUTLINE: (112, 112), Detail.MAIN: (128, 152), Detail.FINE: (152, 152)}
"""The least and the most. A crop gets more than the least only where the imagery has the pixels."""
MAX_ENLARGEMENT, MAX_STRETCH = 1.8, 1.3


def margin(length_m: float) -> float:
    """Metres of surroundings on each side of a building, enough for the segmenter's errors."""
    return 1.0 + 0.04 * length_m


def wall_angle(image: Image, prompt: Polygon) -> float:
    """The commonest direction of the image's edges on and round a building, in degrees from 0 to 90."""
    left, top, right, bottom = prompt.bounds
    scale = 80 / max(right - left, bottom - top, 1)
    small_from_image = Affine.translation(8, 8) @ Affine.scale(scale) @ Affine.translation(-left, -top)
    small = warp(image, small_from_image, (96, 96), cv2.BORDER_REPLICATE)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    # The border of the imagery is the strongest edge of all, and is no wall.
    blank = cv2.erode(cv2.inRange(small, np.full(3, BLANK), np.full(3, BLANK)), np.ones((3, 3)))
    shown = cv2.dilate(blank, np.ones((15, 15))) == 0
    mask = cv2.GaussianBlur(paint(move_shapes(small_from_image, prompt), (96, 96)), (0, 0), 2)
    votes = np.zeros(180)
    # The image is the sharper witness; the mask's own sides settle it where hips are as strong as eaves.
    for picture, weight in ((cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1), mask * (1.15 - mask)), (mask, 0.1)):
        along_x, along_y = cv2.Scharr(picture, -1, 1, 0), cv2.Scharr(picture, -1, 0, 1)
        strength, angle = cv2.cartToPolar(along_x, along_y, angleInDegrees=True)
        counts = np.bincount((angle * 2 + 0.5).astype(int).ravel() % 180, (strength * weight * shown).ravel(), 180)
        votes += counts / (counts.sum() + 1e-9) * (1 if picture is not mask else 0.5)
    return float(gaussian_filter1d(votes, 5, mode="wrap").argmax() / 2)


def turned_box(prompt: Polygon, angle: float, metres_per_pixel: float) -> tuple[Affine, Array]:
    """The box round a building and its margin: `box_from_image`, which only turns and shifts, and the box's sides."""
    points = shapely.get_coordinates(prompt)
    along, across = np.ptp(move_points(Affine.rotation(-angle), points), axis=0)
    turn = Affine.rotation(-angle if along >= across else 90 - angle)
    turned = move_points(turn, points)
    room = margin(max(along, across) * metres_per_pixel) / metres_per_pixel
    return Affine.translation(*(room - turned.min(0))) @ turn, np.ptp(turned, axis=0) + 2 * room


def locating_frame(box: Polygon, angle: float) -> Affine:
    """`crop_from_image` for a box drawn round a building whose walls run at `angle`."""
    turn = Affine.rotation(-angle)
    low, high = np.reshape(move_shapes(turn, box).bounds, (2, 2))
    return fit(high - low, LOCATING_SIZE) @ Affine.translation(*-low) @ turn


def crop_size(sides: Array, metres_per_pixel: float, detail: Detail) -> Size:
    """The bucket for a box. It grows more slowly than the building, and does not blow coarse imagery up for nothing."""
    span = sides.prod() ** 0.5
    least, most = np.multiply(PIXELS_FOR_20_METRES[detail], (span * metres_per_pixel / 20) ** 0.65)
    scale = min(min(max(0.8 * span, least), most) / span, MAX_ENLARGEMENT, LARGEST / sides[0])
    width, height = np.maximum(np.round(sides * scale / STEP) * STEP, SMALLEST)
    return int(width), int(height)


def fit(sides: Array, size: Size) -> Affine:
    """`crop_from_box`. The box is stretched a little to fill its bucket, which keeps right angles along the axes."""
    scales = np.minimum(size / sides, MAX_STRETCH * (size / sides).min())
    return Affine.translation(*(size - sides * scales) / 2) @ Affine.scale(*scales)
