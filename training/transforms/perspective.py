"""Shows a labelled façade from another place: nearer or farther, from the side or from below."""

from functools import partial

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.random import Generator

from ...engine.arrays import BLANK, Array, Image
from ...engine.facades.predictor import usual_scale
from ...engine.frames import for_opencv, matrix, projected
from ..datasets.facades import Facade

CLOSE_SHARE, FAR_SHARE, SLANTED_SHARE = 0.13, 0.08, 0.5
LEAST_SHOWN = 0.3
"""A window of which the view shows less is neither asked for nor held against the network."""


def _view_from_photo(facade: Facade, side: int, rng: Generator) -> Array:
    frame = np.array(facade.image.shape[1::-1], float)
    scale, kind = usual_scale(facade.image) * rng.lognormal(-0.05, 0.22), rng.random()
    if kind < FAR_SHARE:
        scale *= rng.uniform(0.35, 0.7)
    slack = np.abs(frame - side / scale) / 2 + 0.06 * frame
    centre = frame / 2 + rng.uniform(-slack, slack)
    if kind > 1 - CLOSE_SHARE and len(facade.windows):
        bounds = np.reshape(rng.choice(facade.windows).bounds, (2, 2))
        scale = min(side * rng.uniform(0.25, 0.95) / np.ptp(bounds, axis=0).max(), 9)
        # Half of the close-ups show something else, or any large blurred thing would pass for a window.
        on_window = bounds.mean(0) + rng.normal(0, 0.1 * side / scale, 2)
        centre = on_window if rng.random() < 0.5 else rng.uniform(0.05, 0.95, 2) * frame
    slant = 1.0 if rng.random() < SLANTED_SHARE else 0.12 * (rng.random() < 0.6)
    turn, shear = rng.normal(0, [0.07 * slant, 0.2 * slant])
    narrow = rng.lognormal(-0.15 * slant, 0.1 + 0.12 * slant)
    linear = [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]] @ np.array(
        [[narrow, 0], [shear * narrow, 1]]
    )
    centred = np.eye(3)
    centred[:2, :2] = scale * linear * [rng.choice([-1, 1]), 1]
    reach = np.maximum(centre, frame - centre)
    convergence = rng.normal([0, -0.08 * slant], [0.25 * slant, 0.14 * slant])
    centred[2, :2] = convergence / max(1, np.abs(convergence).sum() / 0.6) / reach
    return np.asarray(matrix(Affine.translation(side / 2, side / 2)) @ centred @ matrix(Affine.translation(*-centre)))


def framed(image: Image, windows: Array, unknown: Array) -> Facade:
    """A square view with its windows cut to the frame. Those that it barely shows are added to `unknown`."""
    shown = shapely.clip_by_rect(windows, 0, 0, len(image), len(image))
    areas = shapely.area(shown)
    asked = (areas > LEAST_SHOWN * shapely.area(windows)) & (areas > 20)
    for left, top, right, bottom in shapely.bounds(shown[~asked & (areas > 0)]).astype(int):
        unknown[top : bottom + 1, left : right + 1] = True
    return Facade(image, shown[asked], unknown)


def view(facade: Facade, side: int, rng: Generator) -> Facade:
    view_from_photo, image = _view_from_photo(facade, side, rng), facade.image
    warping, size = for_opencv(view_from_photo), (side, side)
    if (scale := abs(np.linalg.det(view_from_photo)) ** 0.5) < 0.7:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / scale)
    beyond = (BLANK,) * 3 if rng.random() < 0.3 else (rng.uniform(0, 255) + rng.normal(0, 15, 3)).tolist()
    image = cv2.warpPerspective(image, warping, size, borderValue=beyond)
    unknown = np.zeros(size, np.uint8)
    if facade.unknown is not None:
        cv2.warpPerspective(facade.unknown.astype(np.uint8), warping, size, unknown, cv2.INTER_NEAREST)
    return framed(image, shapely.transform(facade.windows, partial(projected, view_from_photo)), unknown > 0)
