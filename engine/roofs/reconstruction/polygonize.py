"""From the roof predictor's scores to the faces of a roof."""

from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine
from scipy.spatial.distance import cdist

from ...arrays import Array
from ...frames import largest_outline, move_points, move_shapes
from ..detail import Detail
from ..graph import Graph
from ..types import RoofCandidate
from .faces import NARROWEST_M, carried_to, divided, missing_ridge
from .mask_outlines import mask_outline
from .planar import Priors, cell_labels, cell_means, choose_edges
from .regularize import square

FAINTEST, USED = 0.01, 0.15
BORDER_PX, NEAR_PX, APART_PX = 3.0, 4.0, 8.0
LEAST_PREDICTED = 0.3
"""A roof that is nearly all the mask's border has no graph of its own."""
CLOSED_IOU = 0.6
SQUARING_PX = 1.1
SLACK_M = {Detail.OUTLINE: 0.6, Detail.MAIN: 0.6, Detail.FINE: 0.1}
CERTAIN = 0.6, 0.95
"""An edge of the outline has all its slack up to the first probability, and none from the second."""
DOUBTFUL = {Detail.OUTLINE: 0.85, Detail.MAIN: 0.85, Detail.FINE: 0.4}
"""An outline whose edges are less likely than this competes with a square one that is fitted to the mask."""
SQUARE_BONUS = 0.35
"""How much worse the square outline may fit, times the doubt."""
PRIORS = {
    Detail.OUTLINE: Priors(-2, -2, -2, 1e9),
    Detail.MAIN: Priors(aspect_change=0.1, same_aspect=-0.4, small_face=-0.55, small_m2=5),
    Detail.FINE: Priors(aspect_change=0.05, same_aspect=0, small_face=0, small_m2=1),
}


@dataclass(frozen=True)
class RoofPrediction:
    """What the network makes of a crop, in the crop's pixels."""

    candidates: Graph | None
    """None where the mask says all that is needed."""
    scores: Array
    """The probability of each candidate edge."""
    maps: Array
    """(4, h, w): the probability that each cell is on the roof, and its slopes as in `Roof`, in the crop's axes."""
    stride: int


def _with_outline(candidates: Graph, prediction: RoofPrediction) -> tuple[Graph, Array]:
    """The plausible candidates, and a last resort for each gap in the outline: edges along the mask's border."""
    plausible = prediction.scores > FAINTEST
    corners, edges, scores = candidates.corners, candidates.edges[plausible], prediction.scores[plausible]
    if not len(rim := largest_outline(prediction.maps[0] > 0.5)):
        return Graph(corners, edges), scores
    border = shapely.linearrings(rim * prediction.stride).simplify(BORDER_PX)
    used = np.unique(edges[scores > USED])
    near = used[shapely.dwithin(border, shapely.points(corners[used]), NEAR_PX)]
    bends = shapely.get_coordinates(border)[:-1]
    bends = bends[cdist(bends, corners[near]).min(1, initial=np.inf) > APART_PX]
    stops, corners = np.append(near, len(corners) + np.arange(len(bends))), np.concatenate([corners, bends])
    stops = stops[np.argsort(shapely.line_locate_point(border, shapely.points(corners[stops])))]
    round_trip = np.column_stack([stops, np.roll(stops, 1)]) if len(stops) > 2 else edges[:0]
    return Graph(corners, np.concatenate([edges, round_trip])), np.pad(scores, (0, len(round_trip)))


def _fit(faces: Array, mask: Array, stride: int) -> float:
    """The IoU of faces in a crop's pixels with its mask."""
    areas = shapely.area(faces) / stride**2
    shared = cell_means(faces, mask[None], stride)[:, 0] @ areas
    return float(shared / max(areas.sum() + mask.sum() - shared, shared, 1e-9))


def _with_ridges(faces: Array, prediction: RoofPrediction, out_from_crop: Affine, smallest: float) -> Array:
    """Divides the faces that fall two ways."""
    stride, out_from_cells = prediction.stride, out_from_crop @ Affine.scale(prediction.stride)
    labels = cell_labels(move_shapes(~out_from_crop, faces), prediction.maps.shape[1:], stride)
    narrowest = NARROWEST_M / np.hypot(*np.reshape(out_from_cells[:6], (2, 3))[:, :2])
    ridges = []
    for number in np.flatnonzero(shapely.area(faces) > 2 * smallest).tolist():
        if found := missing_ridge(labels == number + 1, prediction.maps[1:3], narrowest):
            ends = np.array([(found[1], -9), (found[1], 999)])[:, :: -1 if found[0] else 1]
            line = shapely.LineString(move_points(out_from_cells, ends))
            ridges.append(line.intersection(faces[number].buffer(0.01, 1)))
    return divided(shapely.union_all(faces), np.append(shapely.boundary(faces), ridges), smallest) if ridges else faces


def _candidate(
    faces: Array, confidence: float, lines: Array, scores: Array, prediction: RoofPrediction, out_from_crop: Affine
) -> RoofCandidate:
    """With each face's mean slopes, turned from the crop's axes to those of the faces."""
    means = cell_means(move_shapes(~out_from_crop, faces), prediction.maps[1:], prediction.stride)
    turn = np.array([[out_from_crop.a, out_from_crop.d], [out_from_crop.b, out_from_crop.e]])
    downhill = means[:, :2] @ turn / abs(out_from_crop.determinant) ** 0.5
    slopes = np.column_stack([downhill / np.hypot(*downhill.T).clip(1)[:, None], means[:, 2]])
    return RoofCandidate(faces, confidence, lines, scores, slopes)


def _from_mask(prediction: RoofPrediction, out_from_crop: Affine) -> RoofCandidate | None:
    out_from_cells = out_from_crop @ Affine.scale(prediction.stride)
    outline, fit = mask_outline(prediction.maps[0], abs(out_from_cells.determinant))
    if fit < CLOSED_IOU:
        return None
    faces = move_shapes(out_from_cells, np.array([outline]))
    return _candidate(faces, fit, shapely.boundary(faces), np.array([fit]), prediction, out_from_crop)


def polygonize(prediction: RoofPrediction, out_from_crop: Affine, detail: Detail) -> RoofCandidate | None:
    """The roof in a frame of metres, or None if neither its edges nor a square outline enclose most of its mask."""
    if prediction.candidates is None:
        return _from_mask(prediction, out_from_crop)
    candidates, scores = _with_outline(prediction.candidates, prediction)
    maps, stride, pixel_m2 = prediction.maps, prediction.stride, abs(out_from_crop.determinant)
    priors, mask = PRIORS[detail], maps[0]
    chosen, on_outline = choose_edges(candidates, scores, maps, stride, pixel_m2, priors)
    graph, scores = Graph(candidates.corners, candidates.edges[chosen]).moved(out_from_crop), scores[chosen]
    lengths = shapely.length(lines := graph.lines())
    if lengths[scores > 0].sum() <= LEAST_PREDICTED * lengths.sum():
        return None
    certainty = (lengths * on_outline) @ scores / (lengths @ on_outline)
    slack = SLACK_M[detail] * on_outline * np.interp(scores, CERTAIN, (1, 0))
    faces = square(graph, SQUARING_PX * pixel_m2**0.5, slack).without_straight_corners().faces()
    fit = _fit(move_shapes(~out_from_crop, faces), mask, stride) if len(faces) else 0
    if certainty < DOUBTFUL[detail] or fit < CLOSED_IOU:
        outline, own_fit = mask_outline(mask, pixel_m2 * stride**2)
        if own_fit > max(fit - SQUARE_BONUS * (1 - certainty), CLOSED_IOU):
            outline, fit = move_shapes(out_from_crop @ Affine.scale(stride), outline), own_fit
            inner = carried_to(outline, graph, on_outline)
            faces = divided(outline, inner, priors.small_m2 / 2) if len(inner) else np.array([outline])
            faces = square(Graph.of_polygons(faces), 0.02).without_straight_corners().faces()
    if fit < CLOSED_IOU or not len(faces):
        return None
    if detail is Detail.MAIN:
        faces = _with_ridges(faces, prediction, out_from_crop, priors.small_m2)
    # If the probabilities are right, this is the F1 that the chosen edges can expect.
    expected = 2 * scores.sum() / (len(chosen) + prediction.scores.sum())
    return _candidate(faces, float(expected**0.5 * fit**0.25), lines, scores, prediction, out_from_crop)
