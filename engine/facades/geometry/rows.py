"""Finds the rows of windows on a wall whose perspective is taken out, for many candidate walls at once."""

from typing import NamedTuple

import numpy as np

from ...arrays import Array

MOST_SEEDS = 96
"""So many of a wall's windows are tried as the first of a row."""
LEAST_PITCH = 0.56
"""Two rows are at least this share of a storey apart, so the rows of a stairwell or of the next house do not fit in."""
USUAL_PITCH, WIDEST_PITCH = 1.7, 2.6
"""A storey's height, in heights of its windows."""
OUT_OF_ROW, IN_ROW = 0.2, 0.6
"""How much a window overlaps a row, as a share of the lower of the two."""
ROW_COST, SMALL_COST = 0.5, 0.3
"""In windows that fit no row. A small window in a row may be a scrap of a large one, or belong to a far house."""


class Rows(NamedTuple):
    """For k walls and n windows."""

    level: Array
    """(k, n): the middle of the row that suits each window best."""
    fits: Array
    """(k, n): false for a window between rows, and for one that is as tall as two storeys."""
    cost: Array
    """(k,): how badly rows explain the wall."""


def boxes_of(quads: Array) -> Array:
    """(..., 4, 2) quads that are nearly upright rectangles, as their left, top, right and bottom."""
    return np.asarray(quads[..., [[0, 1], [0, 3], [2, 3], [1, 2]], [[0], [1], [0], [1]]].mean(-1))


def stacked(boxes: Array) -> Array:
    """(2, m): pairs of a window and the next one of about its height straight above."""
    left, top, right, bottom = boxes.T
    shared = np.minimum(right, right[:, None]) - np.maximum(left, left[:, None])
    is_above = (2 * shared > np.minimum.outer(right - left, right - left)) & (bottom < top[:, None])
    above = np.where(is_above, bottom, -np.inf).argmax(1)
    heights = bottom - top
    lower = np.flatnonzero(is_above.any(1) & (heights < 1.6 * heights[above]) & (heights[above] < 1.6 * heights))
    return np.stack([lower, above[lower]])


def _median(values: Array, chosen: Array) -> Array:
    """Of each row's chosen values, the lower of the middle two. Infinite where none is chosen."""
    ranked = np.sort(np.c_[np.where(chosen, values, np.inf), np.full(len(values), np.inf)])
    return np.asarray(ranked[np.arange(len(values)), (chosen.sum(1) - 1) // 2])


def _support(middle: Array, height: Array, chosen: Array) -> Array:
    """(k, n): how many of a wall's windows have about the same top and bottom as each."""
    middle, height = middle.astype(np.float32), height.astype(np.float32)
    seeds = np.random.default_rng(0).permutation(chosen.shape[1])
    seeds = seeds[np.argsort(~chosen[:, seeds], kind="stable")[:, :MOST_SEEDS]]
    seed_middle, seed_height = (np.take_along_axis(each, seeds, 1)[..., None] for each in (middle, height))
    shorter, taller = np.minimum(seed_height, height[:, None]), np.maximum(seed_height, height[:, None])
    shared = ((shorter + taller) / 2 - abs(seed_middle - middle[:, None])).clip(0, shorter)
    support = np.zeros(chosen.shape)
    np.put_along_axis(support, seeds, ((shared / taller) ** 2 * chosen[:, None]).sum(2), 1)
    return support


def find_rows(boxes: Array, chosen: Array, pairs: Array) -> Rows:
    """`boxes` are (k, n, 4), `chosen` says which of them each wall has, and `pairs` are from `stacked`.

    Each window proposes its own top and bottom as a row. The best supported go first, and keep others at a distance.
    """
    top, bottom = (np.where(chosen, boxes[..., side], 0) for side in (1, 3))
    middle, height = (top + bottom) / 2, abs(bottom - top) + 1e-9
    steps, has_pair = middle[:, pairs[0]] - middle[:, pairs[1]], chosen[:, pairs[0]] & chosen[:, pairs[1]]
    usual, pitch = _median(height, chosen)[:, None], _median(steps, has_pair)[:, None]
    # Storeys that are much lower than the rest are those of a house further away.
    cost = (has_pair & (steps < LEAST_PITCH * pitch)).sum(1).astype(float)
    pitch = np.where(np.isinf(pitch), USUAL_PITCH * usual, np.minimum(pitch, WIDEST_PITCH * usual))
    support = _support(middle, height, chosen) * np.minimum(height / usual, usual / height)
    free, level, best_overlap, is_small = chosen.copy(), middle, np.full(chosen.shape, -np.inf), ~chosen
    while free.any():
        going = np.asarray(free.any(1, keepdims=True))
        seed = np.where(free, support, -1).argmax(1, keepdims=True)
        row_middle, row_height = (np.take_along_axis(each, seed, 1) for each in (middle, height))
        apart, shorter = abs(middle - row_middle), np.minimum(height, row_height)
        overlap = ((height + row_height) / 2 - apart) / shorter
        better = going & (overlap > best_overlap)
        level, best_overlap = np.where(better, row_middle, level), np.where(better, overlap, best_overlap)
        is_small = np.where(better, shorter < 0.55 * np.maximum(height, row_height), is_small)
        free &= (overlap < 0.1) & (apart > LEAST_PITCH * pitch)
        cost += ROW_COST * going[:, 0]
    misfit = np.interp(best_overlap, (OUT_OF_ROW, IN_ROW), (1, 0))
    cost += (np.maximum(misfit, SMALL_COST * is_small) * chosen).sum(1)
    return Rows(level, (misfit < 1) & (height < 2 * pitch), cost)
