"""From the roof predictor's scores to the faces of a roof."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from scipy.spatial.distance import cdist

from ...arrays import Array
from ...frames import move_shapes, paint, trace
from ..graph import Graph
from ..types import RoofCandidate
from .planar import choose_edges
from .regularize import square

FAINTEST, USED = 0.01, 0.15
BORDER_PX, NEAR_PX, APART_PX = 3.0, 4.0, 8.0
LEAST_READ = 0.5
"""A roof that is mostly the mask's border has not been read."""
CLOSED_IOU = 0.6
SQUARING_PX = 1.5


@dataclass(frozen=True)
class RoofPrediction:
    """What the network makes of a crop, in the crop's pixels."""

    candidates: Graph
    scores: Array
    """The probability of each candidate edge."""
    mask: Array
    """The probability that each cell is on the roof."""
    stride: int


def _with_outline(reading: RoofPrediction) -> tuple[Graph, Array]:
    """The plausible candidates, and a last resort for each gap in the outline: edges along the mask's border."""
    plausible = reading.scores > FAINTEST
    corners, edges, scores = reading.candidates.corners, reading.candidates.edges[plausible], reading.scores[plausible]
    if not len(regions := trace(reading.mask > 0.5)):
        return Graph(corners, edges), scores
    border = move_shapes(Affine.scale(reading.stride), max(regions, key=shapely.area).exterior).simplify(BORDER_PX)
    used = np.unique(edges[scores > USED])
    near = used[shapely.dwithin(border, shapely.points(corners[used]), NEAR_PX)]
    bends = shapely.get_coordinates(border)[:-1]
    bends = bends[cdist(bends, corners[near]).min(1, initial=np.inf) > APART_PX]
    stops, corners = np.append(near, len(corners) + np.arange(len(bends))), np.concatenate([corners, bends])
    stops = stops[np.argsort(shapely.line_locate_point(border, shapely.points(corners[stops])))]
    round_trip = np.column_stack([stops, np.roll(stops, 1)]) if len(stops) > 2 else edges[:0]
    return Graph(corners, np.concatenate([edges, round_trip])), np.pad(scores, (0, len(round_trip)))


def close(reading: RoofPrediction, out_from_crop: Affine) -> RoofCandidate | None:
    """The roof in a frame whose axes have one scale, or None if its edges do not enclose most of its mask."""
    candidates, scores = _with_outline(reading)
    chosen = choose_edges(candidates, scores, reading.mask, reading.stride)
    graph, scores = Graph(candidates.corners, candidates.edges[chosen]).moved(out_from_crop), scores[chosen]
    lengths = shapely.length(graph.lines())
    if lengths[scores > 0].sum() <= LEAST_READ * lengths.sum():
        return None
    pixel = abs(out_from_crop.determinant) ** 0.5
    faces = square(graph.without_straight_corners(), SQUARING_PX * pixel).faces()
    cells = move_shapes(Affine.scale(1 / reading.stride) @ ~out_from_crop, shapely.union_all(faces))
    drawn = paint(cells, reading.mask.shape[::-1])
    if (fit := np.minimum(drawn, reading.mask).sum() / np.maximum(drawn, reading.mask).sum()) < CLOSED_IOU:
        return None
    # If the probabilities are right, this is the F1 that the chosen edges can expect.
    expected = 2 * scores.sum() / (len(chosen) + reading.scores.sum())
    return RoofCandidate(faces, float(expected**0.5 * fit**0.25), graph.lines(), scores)
