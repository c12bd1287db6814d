"""Turns edge scores into a planar graph with no crossings and no loose ends.

A threshold would leave gaps wherever one edge of a face is faint. So every edge that fits is taken, strongest
first, which cuts the roof into too many cells. Then neighbouring cells are merged, weakest border first: a
faint edge survives if the rest of its border is strong, if the roof falls differently on its two sides, or if the
roof mask needs it as outline.
"""

from typing import NamedTuple

import cv2
import numpy as np
import shapely

from ...arrays import Array
from ...frames import as_complex, fixed_point, rings
from ..graph import Graph

OUTLINE_BONUS, THICK_PX = 0.6, 6.0
"""An outer border gains the whole bonus if the roof behind it is at least this thick."""
TOUCH_PX, SLIVER_COSINE = 1.0, np.cos(np.radians(9))
OUTSIDE = -1
KEEP = 0.3


class Priors(NamedTuple):
    """What is added to the mean probability of an inner border, which stays if that reaches `KEEP`."""

    aspect_change: float
    """At most, where the two faces fall differently."""
    same_aspect: float
    """At most, where they fall alike."""
    small_face: float
    """At most, where one face is under `small_m2`."""
    small_m2: float


def _clashes(graph: Graph) -> Array:
    """(m, m): which edges cannot both stand, since they cross, touch, or leave a corner almost the same way."""
    points = as_complex(graph.corners)
    first, last = graph.edges.T
    vector = points[last] - points[first]
    length = np.maximum(abs(vector), 1e-9)
    local = (points - points[first, None]) * (vector.conjugate() / length)[:, None]
    straddles = local.imag[:, first] * local.imag[:, last] < 0
    on_edge = (abs(local.imag) < TOUCH_PX) & (local.real > 0) & (local.real < length[:, None])
    on_edge[np.arange(len(first))[:, None], graph.edges] = False
    same = (first[:, None] == first) | (last[:, None] == last)
    opposed = (first[:, None] == last) | (last[:, None] == first)
    cosine = (vector[:, None] * vector.conjugate()).real / length[:, None] / length
    clash = on_edge[:, first] | on_edge[:, last] | (straddles & straddles.T & ~same & ~opposed)
    clash |= (same & (cosine > SLIVER_COSINE)) | (opposed & (cosine < -SLIVER_COSINE))
    return np.asarray(clash | clash.T)


def _fitting(candidates: Graph, scores: Array) -> Array:
    order = np.argsort(-scores, kind="stable")
    clashes = _clashes(Graph(candidates.corners, candidates.edges[order]))
    barred, chosen = np.zeros(len(order), bool), []
    for rank, edge in enumerate(order.tolist()):
        if not barred[rank]:
            chosen.append(edge)
            barred |= clashes[rank]
    return np.array(chosen, int)


def cell_labels(cells: Array, shape: tuple[int, ...], stride: int) -> Array:
    """A picture of polygons, numbered from 1, on a grid of `stride` pixels."""
    labels = np.zeros(shape, np.int32)
    for number in np.argsort(-shapely.area(cells)).tolist():
        cv2.fillPoly(labels, [fixed_point(ring / stride) for ring in rings(cells[number])], number + 1, shift=4)
    return labels


def cell_means(cells: Array, maps: Array, stride: int) -> Array:
    """(cells, channels) means of (channels, h, w) maps. They are 0 for a cell that holds no pixel."""
    labels = cell_labels(cells, maps.shape[1:], stride)
    counts, *sums = (np.bincount(labels.ravel(), w, len(cells) + 1)[1:] for w in (None, *maps.reshape(len(maps), -1)))
    return np.transpose(sums) / counts.clip(1)[:, None]


def _sides(graph: Graph, cells: Array) -> Array:
    """The (m, 2) cells on each edge's sides."""
    start, end = as_complex(graph.corners)[graph.edges.T]
    beside = ((start + end)[:, None] / 2 + (end - start)[:, None] * [1e-5j, -1e-5j]).ravel()
    sides = np.full(len(beside), OUTSIDE)
    cell, point = np.nonzero(shapely.contains_xy(cells[:, None], beside.real, beside.imag))
    sides[point] = cell
    return sides.reshape(-1, 2)


def choose_edges(
    candidates: Graph, scores: Array, maps: Array, stride: int, pixel_m2: float, priors: Priors
) -> tuple[Array, Array]:
    """The indices of the candidate edges that make up the roof, and which of those are its outline.

    Args:
        candidates: in crop pixels.
        scores: each edge's probability.
        maps: on a grid of `stride` pixels, the probability of roof and the three slopes, which may be NaN.
    """
    chosen = _fitting(candidates, scores)
    lines = (graph := Graph(candidates.corners, candidates.edges[chosen])).lines()
    cells = shapely.get_parts(shapely.polygonize(lines))
    sides, length, span = _sides(graph, cells), shapely.length(lines), len(cells) + 1
    weight, area = length**0.5, shapely.area(cells)
    sums = np.column_stack([np.ones(len(cells)), cell_means(cells, maps, stride)]) * area[:, None]
    weights = scores[chosen] * weight, weight, length
    while len(live := np.flatnonzero(sides[:, 0] != sides[:, 1])):
        keys, border = np.unique((np.sort(sides[live]) + 1) @ (span, 1), return_inverse=True)
        low, high = keys // span - 1, keys % span - 1
        total, mass, extent = (np.bincount(border, each[live]) for each in weights)
        area, roof, slopes = sums[:, 0], 2 * sums[:, 1] - sums[:, 0], sums[:, 2:] / sums[:, :1]
        change = np.linalg.norm(slopes[low] - slopes[high], axis=1)
        small = (2 - 2 * np.minimum(area[low], area[high]) * pixel_m2 / priors.small_m2).clip(0, 1)
        by_aspect = np.nan_to_num(np.interp(change, (0.15, 0.7, 1.5), (priors.same_aspect, 0, priors.aspect_change)))
        outer = OUTLINE_BONUS * (roof[high] / extent / THICK_PX).clip(-0.3, 1)
        worth = total / mass + np.where(low == OUTSIDE, outer, by_aspect * (1 - small) + priors.small_face * small)
        if worth[weakest := worth.argmin()] >= KEEP:
            break
        sides[sides == high[weakest]] = low[weakest]
        if low[weakest] != OUTSIDE:
            sums[low[weakest]] += sums[high[weakest]]
    return chosen[live], (sides[live] == OUTSIDE).any(1)
