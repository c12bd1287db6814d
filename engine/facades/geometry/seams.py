"""Joins the windows that were found in a panorama's overlapping views, so that each is kept once, and whole."""

import numpy as np

from ...arrays import Array
from ...io.photos.camera import VIEWS, Camera, bearings_of
from .quads import distinct, is_convex, ordered

REACH_DEGREES = 180 / VIEWS + 10
"""A view answers for the windows nearer to it than to any other, and a little more. Further out it stretches them."""
BORDER = 0.01
"""A window within this share of a view's border may be cut by it."""


def joined(camera: Camera, found: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """From each view's quads and their confidence, the panorama's, in its own pixels."""
    parts = []
    for view, (quads, confidence) in zip(camera.views, found, strict=True):
        off_axis = abs((bearings_of(view.rays(quads.mean(1))) - view.yaw + 180) % 360 - 180)
        is_cut = (abs(quads / view.size - 0.5) > 0.5 - BORDER).any((1, 2))
        quads = ordered(camera.from_view(view, quads))
        kept = (off_axis < REACH_DEGREES) & is_convex(quads)
        parts.append((quads[kept], confidence[kept], (is_cut + off_axis / 180 - confidence / 2)[kept]))
    quads, confidence, flaws = (np.concatenate(column) for column in zip(*parts, strict=True))
    best = np.argsort(flaws)
    # Each is listed again one turn on, where it meets those that cross the panorama's right end.
    twice = (quads[best, None] + np.array([[[0, 0]], [[camera.size[0], 0]]])).reshape(-1, 4, 2)
    best = best[distinct(twice).reshape(-1, 2).all(1)]
    return quads[best], confidence[best]
