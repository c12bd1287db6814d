"""What CornerFormer should answer for a crop."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from shapely import Polygon

from ....engine.arrays import Array
from ....engine.frames import as_complex, fixed_point, paint
from ....engine.modeling.cornerformer.aspect_field import ASPECTS
from ....engine.modeling.cornerformer.direction_corners import COMPASS
from ....engine.roofs.graph import Graph
from ...batches import Batch, stacked
from ...transforms.roof_crops import Crop

SIGMA_PX = 2.0
CHANNEL_COSINE = np.cos(np.radians(56))
"""A channel takes edges up to 56 degrees from its direction, so that a hip at 45 is firmly in two channels."""
NEARLY_STRAIGHT = np.cos(np.radians(160))


def direction_maps(graph: Graph, shape: tuple[int, int], stride: int) -> Array:
    """Equation 1, scaled to peak at 1: (4, height, width) Gaussians at the corners that an edge leaves each way."""
    start, end = np.concatenate([graph.edges, graph.edges[:, ::-1]]).T
    vector = graph.corners[end] - graph.corners[start]
    edge, channel = np.nonzero(vector @ np.transpose(COMPASS) > CHANNEL_COSINE * np.hypot(*vector.T)[:, None])
    centre = graph.corners[start[edge]] / stride
    reach = int(3 * SIGMA_PX / stride)
    cells = np.floor(centre).astype(int)[:, :, None] + np.arange(-reach, reach + 1)
    profile = np.exp(-0.5 * ((cells + 0.5 - centre[:, :, None]) * stride / SIGMA_PX) ** 2).astype(np.float32)
    x, y = cells[:, 0].clip(-1, shape[1]) + 1, cells[:, 1].clip(-1, shape[0]) + 1
    maps = np.zeros((4, shape[0] + 2, shape[1] + 2), np.float32)
    np.maximum.at(
        maps, (channel[:, None, None], y[:, :, None], x[:, None]), profile[:, 1, :, None] * profile[:, 0, None]
    )
    return maps[:, 1:-1, 1:-1]


def dense_targets(crop: Crop, stride: int) -> Array:
    """The six confidence maps, and a seventh that is 0 where a corner or a line that is not labelled may lie.

    On a roof of which only the outline is labelled, that includes the outline itself, where ridges end.
    """
    height, width = crop.image.shape[:2]
    shape = height // stride, width // stride
    lines = np.zeros((height, width), np.uint8)
    cv2.polylines(lines, list(fixed_point(crop.graph.corners[crop.graph.edges])), False, 255, 2, cv2.LINE_AA, 4)
    line = cv2.resize(lines, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    roof = paint(crop.outline, (width, height), stride)
    known = np.ones(shape, np.float32) if crop.inside_known else 1 - cv2.dilate(roof, np.ones((3, 3)))
    return np.concatenate([direction_maps(crop.graph, shape, stride), [line, roof, known]], dtype=np.float32)


def aspect_targets(crop: Crop, stride: int) -> Array:
    """Each cell's class in the aspect field, or -1 where that is not known."""
    size = crop.image.shape[1], crop.image.shape[0]
    classes = np.zeros((size[1] // stride, size[0] // stride), np.uint8)
    for face, downhill in zip(crop.faces, crop.downhill, strict=True):
        if np.isfinite(downhill):
            number = round(np.angle(downhill) / (2 * np.pi) * ASPECTS) % ASPECTS if abs(downhill) > 0.5 else ASPECTS
            classes[paint(face, size, stride) > 0.6] = number + 1
    return np.asarray(classes * (paint(crop.outline, size, stride) > 0.5), np.int64) - 1


@dataclass(frozen=True)
class Truth:
    """What is needed of a crop to judge the network's own corners and candidate edges."""

    graph: Graph
    radius: float
    unknown: Polygon | None
    """Where a candidate that is not labelled may still be an edge."""


def batch_of(crops: Sequence[Crop], stride: int, with_edges: bool = True) -> Batch:
    """A batch for locating has no `truths`."""
    batch = stacked(
        [
            {"image": c.image, "prompt": c.prompt, "detail": c.detail.code, "maps": dense_targets(c, stride)}
            for c in crops
        ]
    )
    batch["aspects"] = np.stack([aspect_targets(crop, 2 * stride) for crop in crops])
    radius = 2.5 + 0.016 * max(crops[0].image.shape)
    truths = [Truth(c.graph, radius, None if c.inside_known else c.outline.buffer(3, 2)) for c in crops if with_edges]
    return batch | {"truths": truths}


def match_corners(found: Array, truth: Truth) -> Array:
    """For each found corner, the labelled one that it stands for, or -1."""
    radius = truth.radius
    distance = cdist(found, truth.graph.corners)
    # The stronger of two nearby corners comes first, and is preferred, since the network can tell which it is.
    cost = np.minimum(distance + np.arange(len(found))[:, None] * (1.5 / max(len(found) - 1, 1)), radius + 1.5) ** 2
    rows, columns = linear_sum_assignment(np.where(distance < radius, cost, (radius + 2) ** 2))
    match = np.full(len(found), -1)
    match[rows] = np.where(distance[rows, columns] < radius, columns, -1)
    return match


def edge_targets(match: Array, pairs: Array, ends: Array, truth: Truth) -> tuple[Array, Array]:
    """Whether each candidate is an edge, and whether that is known.

    Where a junction on a straight line was not found, the edge that bridges it counts as true: the
    faces on its other side still need it.
    """
    joined, points = truth.graph.neighbours(), as_complex(truth.graph.corners)
    for missed in sorted(set(range(len(points))) - set(match.tolist())):
        for a, b in combinations(sorted(joined[missed]), 2):
            turn = (points[a] - points[missed]) * (points[b] - points[missed]).conjugate()
            if turn.real < NEARLY_STRAIGHT * abs(turn):
                joined[a].add(b)
                joined[b].add(a)
    adjacent = np.zeros((len(points) + 1,) * 2, bool)
    adjacent[[a for a, others in enumerate(joined) for _ in others], [b for others in joined for b in others]] = True
    true = adjacent[match[pairs[:, 0]], match[pairs[:, 1]]]
    if truth.unknown is None:
        return true, np.ones_like(true)
    # A side of the outline that runs through another corner may be two edges, with a ridge between them.
    others = shapely.multipoints(ends[match[pairs] < 0])
    whole = true.copy()
    whole[true] = ~shapely.dwithin(shapely.linestrings(ends[true]), others, truth.radius)
    return true, whole | ~shapely.contains_xy(truth.unknown, ends.mean(1))
