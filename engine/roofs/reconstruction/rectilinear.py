"""Fits an outline with square corners to a mask whose walls run along its axes.

The mask's strongest horizontal and vertical borders make a grid, in which each cell is in or out. Lines are then
taken out of the grid for as long as the corners that this saves are worth more than the area that it gets wrong.
"""

import cv2
import numpy as np
import shapely
from shapely import Polygon

from ...arrays import Array

MOST_LINES, SHORTEST_CELLS = 8, 2.0
"""Along each axis; and the least length of border that a line stands for."""


def _lines(mask: Array) -> Array:
    """The x of the mask's sides and of its strongest vertical borders, between cells."""
    steps = abs(np.diff(mask, axis=1)).sum(0)
    padded = np.concatenate([[0, 0], steps, [0, 0]])
    strength = np.convolve(padded, [0.7, 1, 0.7], "valid")
    peaks = np.flatnonzero((strength[1:-1] > strength[:-2]) & (strength[1:-1] >= strength[2:]))
    peaks = peaks[np.argsort(-strength[peaks + 1], kind="stable")[:MOST_LINES]]
    peaks = np.sort(peaks[strength[peaks + 1] > SHORTEST_CELLS / 2])
    before, at, after = (padded[peaks + k] for k in (1, 2, 3))
    return np.concatenate([[0], peaks + 1 + (after - before) / (before + at + after + 1e-9) * 0.99, [mask.shape[1]]])


def _worths(sums: Array, corner_cost: float) -> Array:
    """Of each of some grids, at whose crossings the votes for roof add up to the (grids, rows, columns) `sums`."""
    cells = sums[:, 1:, 1:] - sums[:, :-1, 1:] - sums[:, 1:, :-1] + sums[:, :-1, :-1]
    inside = np.zeros(np.add(sums.shape, (0, 1, 1)), np.int8)
    inside[:, 1:-1, 1:-1] = cells > 0
    corners = abs(inside[:, 1:, 1:] - inside[:, :-1, 1:] - inside[:, 1:, :-1] + inside[:, :-1, :-1]).sum((1, 2))
    return np.asarray(np.maximum(cells, 0).sum((1, 2)) - corner_cost * np.maximum(corners, 4))


def _best_without_a_line(sums: Array, axis: int, corner_cost: float) -> tuple[float, int, int]:
    """The worth of the best grid that lacks one inner line across `axis`, that axis, and the line."""
    kept = np.arange(sums.shape[axis] - 1)
    worths = _worths(sums.swapaxes(0, axis)[kept + (kept >= kept[1:, None])], corner_cost)
    return worths.max(), axis, int(worths.argmax()) + 1


def rectilinear_outline(mask: Array, corner_cost: float) -> tuple[Polygon, float]:
    """The outline in the mask's cells, and its IoU with the mask. A corner must mend `corner_cost` cells to stay."""
    lines, integral = [_lines(mask.T), _lines(mask)], cv2.integral(2 * mask - 1)
    sums = integral[np.ix_(*(each.round().astype(int) for each in lines))]
    (worth,) = _worths(sums[None], corner_cost)
    while options := [_best_without_a_line(sums, axis, corner_cost) for axis in (0, 1) if len(lines[axis]) > 4]:
        best, axis, line = max(options)
        if best < worth - 1e-6:
            break
        worth, sums, lines[axis] = best, np.delete(sums, line, axis), np.delete(lines[axis], line)
    votes, (y, x) = np.diff(np.diff(sums), axis=0), lines
    rows, columns = np.nonzero(votes > 0)
    if not len(rows):
        return Polygon(), 0.0
    cells = shapely.box(x[columns], y[rows], x[columns + 1], y[rows + 1])
    outline = cells[0] if len(cells) == 1 else max(shapely.get_parts(shapely.union_all(cells)), key=shapely.area)
    shared = min((votes[rows, columns].sum() + shapely.area(cells).sum()) / 2, outline.area)
    return outline.simplify(1e-6), float(shared / max(outline.area + mask.sum() - shared, shared))
