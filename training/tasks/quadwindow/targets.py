"""What QuadWindow should answer for a view. Only each window's mask is used, never its corners."""

import cv2
import numpy as np
import shapely
from numpy.random import Generator

from ....engine.arrays import Array
from ....engine.frames import fixed_point
from ....engine.modeling.quadwindow.points import STRIDE
from ...datasets.facades import Facade
from .rasteriser import SIDE

MOST_WINDOWS = 255
MARGIN = 0.25
"""A window's mask shows its box, and this share of the box beyond each side."""
SUPERSAMPLING = 4
SPREAD, OWNED = 0.4, 0.8
"""The sigma of a window's centre, and how far its cells reach, where 1 is the middle of a side."""


def _rings(windows: Array) -> tuple[Array, Array, Array]:
    """All the points of the windows' outlines, each point's window, and where each outline after the first starts."""
    parts, window = shapely.get_parts(windows, return_index=True)
    points, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
    return points, window[part], np.flatnonzero(np.diff(part)) + 1


def _masks(windows: Array, boxes: Array) -> Array:
    """(n, SIDE, SIDE) coverage in 0..255."""
    points, window, starts = _rings(windows)
    side = SIDE * SUPERSAMPLING
    shares = (points - boxes[window, :2]) / (boxes[:, 2:] - boxes[:, :2])[window]
    # OpenCV also fills the pixels that an outline touches, so it is drawn half a pixel smaller.
    local = side / 2 + (shares - 0.5) * (side / (1 + 2 * MARGIN) - 1) + np.outer(window, [0, side])
    strip = np.zeros((len(windows) * side, side), np.uint8)
    cv2.fillPoly(strip, np.split(fixed_point(local), starts), 255, shift=4)
    return cv2.resize(strip, (SIDE, len(windows) * SIDE), interpolation=cv2.INTER_AREA).reshape(-1, SIDE, SIDE)


def _distances(masks: Array, boxes: Array, cells: int) -> Array:
    """How far each cell is from each window's centre, squared, in the window's own slanted measure: (n, cells²)."""
    ticks = ((np.arange(SIDE) + 0.5) / SIDE - 0.5) * (1 + 2 * MARGIN)
    grid, weights = np.stack(np.meshgrid(ticks, ticks), -1).reshape(-1, 2), masks.reshape(len(masks), -1) + 1e-3
    weights /= weights.sum(1, keepdims=True)
    mean, size = weights @ grid, boxes[:, 2:] - boxes[:, :2]
    moments = (weights @ (grid[:, :, None] * grid[:, None]).reshape(-1, 4)).reshape(-1, 2, 2)
    covariance = (moments - mean[:, :, None] * mean[:, None]) * size[:, :, None] * size[:, None]
    (xx, xy), (_, yy) = (
        np.linalg.inv(3 * covariance + np.eye(2) * STRIDE**2 / 3).astype(np.float32).transpose(1, 2, 0)[..., None]
    )
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2 + mean * size
    x, y = ((np.arange(cells) + 0.5) * STRIDE - centres.T[..., None]).astype(np.float32)
    squared = (xx * x * x)[:, None] + (yy * y * y)[..., None] + (2 * xy * x)[:, None] * y[..., None]
    return np.asarray(squared.reshape(len(masks), -1))


def _verification(windows: Array, side: int) -> Array:
    """The windows and their outlines, (2, side / 4, side / 4) in 0..255."""
    maps = np.zeros((2, side, side), np.uint8)
    if len(windows):
        points, _, starts = _rings(windows)
        outlines = np.split(fixed_point(points), starts)
        cv2.fillPoly(maps[0], outlines, 255, shift=4)
        cv2.polylines(maps[1], outlines, True, 255, 3, shift=4)
    return np.stack([cv2.resize(each, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) for each in maps])


def targets(view: Facade, sampled: int, rng: Generator) -> dict[str, Array]:
    """The labels of a square view. Row 0 of `boxes` and `masks` stands for no window.

    `owner` is each cell's row there, and `cells` are `sampled` cells near centres, shared equally among the windows.
    """
    side, windows = len(view.image), view.windows[:MOST_WINDOWS]
    cells = side // STRIDE
    boxes = np.tile(np.array([0, 0, side, side], np.float32), (MOST_WINDOWS + 1, 1))
    masks = np.zeros((MOST_WINDOWS + 1, SIDE, SIDE), np.uint8)
    centre, owner, chosen = (
        np.zeros(cells**2, np.float32),
        np.zeros(cells**2, np.int64),
        rng.integers(cells**2, size=sampled),
    )
    if len(windows):
        rows = np.s_[1 : len(windows) + 1]
        boxes[rows] = shapely.bounds(windows)
        masks[rows] = _masks(windows, boxes[rows])
        squared = _distances(masks[rows], boxes[rows], cells)
        squared -= squared.min(1, keepdims=True)
        nearest = squared.min(0)
        centre, owner = np.exp(-nearest / (2 * SPREAD**2)), (squared.argmin(0) + 1) * (nearest < OWNED**2)
        chances = (owner > 0) * centre.astype(float) ** 2
        chances /= np.bincount(owner, chances).clip(1e-9)[owner] ** 0.8
        chosen = rng.choice(cells**2, sampled, p=chances / chances.sum())
    known = np.ones((side // 4, side // 4), bool) if view.unknown is None else ~view.unknown[2::4, 2::4]
    maps = {"centre": centre.reshape(1, cells, cells), "verification": _verification(view.windows, side)}
    return maps | {"known": known[None], "owner": owner, "cells": chosen, "boxes": boxes, "masks": masks}
