"""The shift that footprints have in common against buildings seen in imagery. All shapes are in the ground frame."""

import cv2
import numpy as np
import shapely
from affine import Affine
from scipy.ndimage import gaussian_filter

from ...arrays import Array
from ...frames import move_shapes, paint, polygons_in
from ...overlap import best_iou

MOST_M, LEAST_M = 6.0, 0.5
"""The search goes a little past the 5 m that is promised. A shift under `LEAST_M` is within the outlines' own error."""
PIXEL_M, WINDOW_M = 0.25, 80
FINE_M, COARSE_M = 0.5, 2.0
"""The correlation is band-passed between these scales, so that walls decide it and not the density of buildings."""
LEAST_SUPPORT, GOOD_IOU = 3, 0.3


def sample_windows(footprints: Array, count: int) -> Array:
    """Up to `count` squares that hold many footprints, spread over all of them."""
    cells = shapely.get_coordinates(shapely.centroid(footprints)) // WINDOW_M
    cells, sizes = np.unique(cells, axis=0, return_counts=True)
    fullest = np.sort(np.argsort(-sizes, kind="stable")[: max(count, len(cells) // 2)])
    low = cells[fullest[:: max(len(fullest) // count, 1)][:count]] * WINDOW_M
    return np.asarray(shapely.box(*low.T, *(low + WINDOW_M).T))


def with_margin(windows: Array) -> Array:
    """With room for the rest of the buildings whose middle is inside."""
    return np.asarray(shapely.buffer(windows, WINDOW_M / 8, join_style="mitre"))


def _mask(shapes: Array, box: Array) -> Array:
    width, height = ((box[2:] - box[:2]) / PIXEL_M).round().astype(int).tolist()
    pixels_from_ground = Affine.scale(1 / PIXEL_M) @ Affine.translation(*-box[:2])
    inside = shapely.multipolygons(polygons_in(shapely.union_all(shapely.intersection(shapes, shapely.box(*box)))))
    return paint(move_shapes(pixels_from_ground, inside), (width, height))


def _best_shift(footprints: Array, seen: Array, windows: Array) -> Array:
    reach = MOST_M + 2 * COARSE_M
    steps = np.arange(-reach, reach + PIXEL_M / 2, PIXEL_M)
    overlaps, trees = np.zeros((len(steps),) * 2), (shapely.STRtree(footprints), shapely.STRtree(seen))
    for inner in shapely.bounds(with_margin(windows)):
        boxes = inner, inner + np.multiply(reach, (-1, -1, 1, 1))
        moving, fixed = (
            _mask(tree.geometries[tree.query(shapely.box(*box))], box) for tree, box in zip(trees, boxes, strict=True)
        )
        overlaps += cv2.matchTemplate(fixed, moving, cv2.TM_CCORR)
    fine, coarse = (gaussian_filter(overlaps, metres / PIXEL_M, mode="nearest") for metres in (FINE_M, COARSE_M))
    scores = np.where(np.hypot(steps, steps[:, None]) <= MOST_M, fine - coarse, -np.inf)
    return np.asarray(steps[list(np.unravel_index(scores.argmax(), scores.shape))][::-1])


def common_shift(footprints: Array, seen: Array, windows: Array) -> Affine:
    """What moves the footprints onto the buildings that are `seen`, judged inside `windows`.

    It is no shift at all unless several footprints fit better for it, and twice as many as fit worse.
    """
    shift = _best_shift(footprints, seen, windows)
    move = Affine.translation(*shift.tolist())
    near = footprints[np.unique(shapely.STRtree(footprints).query(windows, "intersects")[1])]
    before, after = best_iou(near, seen), best_iou(move_shapes(move, near), seen)
    is_fit = np.maximum(before, after) >= GOOD_IOU
    better, worse = (is_fit & (after > before)).sum(), (is_fit & (after < before)).sum()
    return move if np.hypot(*shift) >= LEAST_M and better >= max(LEAST_SUPPORT, 2 * worse) else Affine.identity()
