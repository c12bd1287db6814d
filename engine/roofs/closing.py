"""From the reader's scores to the faces of a roof."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from scipy.ndimage import map_coordinates
from shapely import Polygon

from ..arrays import Array
from ..frames import move_shapes, paint
from .graph import Graph
from .planar import choose_edges
from .squaring import regular_outline, square

OUTLINE_BONUS, SIDE_PX = 0.5, 3.0
CLOSED_IOU = 0.6
SQUARING_PX = 1.5
FALLBACK_CONFIDENCE = 0.1


@dataclass(frozen=True)
class Reading:
    """What the network makes of a crop, in the crop's pixels."""

    candidates: Graph
    scores: Array
    """The probability of each candidate edge."""
    mask: Array
    """The probability that each cell is on the roof."""
    stride: int


@dataclass(frozen=True)
class Sketch:
    """A roof by itself, before it is fitted in among its neighbours."""

    faces: Array
    confidence: float
    lines: Array
    line_scores: Array
    """The edges as they were read, and their probabilities. Both are empty for a fallback."""

    @classmethod
    def fallback(cls, hint: Polygon, tolerance: float) -> "Sketch":
        return cls(np.array([regular_outline(hint, tolerance)]), FALLBACK_CONFIDENCE, np.empty(0, object), np.empty(0))


def _outline_evidence(reading: Reading) -> Array:
    """How much more the roof mask covers one side of each candidate than the other, in 0..1."""
    start, end = (reading.candidates.corners @ (1, 1j))[reading.candidates.edges.T]
    points = start + (end - start) * np.array([0.2, 0.5, 0.8])[:, None]
    aside = 1j * SIDE_PX * np.exp(1j * np.angle(end - start))
    cells = np.stack([points + aside, points - aside]) / reading.stride - (0.5 + 0.5j)
    left, right = map_coordinates(reading.mask, [cells.imag, cells.real], order=1, mode="nearest")
    return np.asarray(abs((left - right).mean(0)))


def close(reading: Reading, out_from_crop: Affine) -> Sketch | None:
    """The roof in a frame whose axes have one scale, or None if its edges do not enclose most of its mask."""
    worth = reading.scores + OUTLINE_BONUS * _outline_evidence(reading) ** 2
    chosen = choose_edges(reading.candidates, reading.scores, worth)
    graph = Graph(reading.candidates.corners, reading.candidates.edges[chosen]).moved(out_from_crop)
    pixel = abs(out_from_crop.determinant) ** 0.5
    faces = square(graph.without_straight_corners(), SQUARING_PX * pixel).faces()
    if not len(faces):
        return None
    cells = move_shapes(Affine.scale(1 / reading.stride) @ ~out_from_crop, shapely.union_all(faces))
    drawn = paint(cells, reading.mask.shape[::-1])
    if (fit := np.minimum(drawn, reading.mask).sum() / np.maximum(drawn, reading.mask).sum()) < CLOSED_IOU:
        return None
    # If the probabilities are right, this is the F1 that the chosen edges can expect.
    expected = 2 * reading.scores[chosen].sum() / (len(chosen) + reading.scores.sum())
    return Sketch(faces, float(expected * fit**0.5), graph.lines(), reading.scores[chosen])
