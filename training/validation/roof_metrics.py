"""Corner, edge and region F1, after Nauata and Furukawa (ECCV 2020), with corners matched by assignment."""

import cv2
import numpy as np
from affine import Affine
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from ...engine.arrays import Array
from ...engine.roofs.graph import Graph

FRAME_PX, PADDING_PX = 256, 8
CORNER_PX, REGION_IOU, SMALLEST_REGION_PX = 8, 0.7, 20


def _regions(graph: Graph) -> tuple[Array, Array]:
    """A picture of numbered regions between the edges, and the numbers of those that count."""
    canvas = np.ones((FRAME_PX + 2 * PADDING_PX,) * 2, np.uint8)
    cv2.polylines(canvas, list(np.floor(graph.corners[graph.edges]).astype(np.int32) + PADDING_PX), False, 0)
    labels = cv2.connectedComponents(canvas, connectivity=4)[1]
    return labels, np.setdiff1d(np.flatnonzero(np.bincount(labels.ravel()) >= SMALLEST_REGION_PX), [0, labels[0, 0]])


def _region_counts(true: Graph, found: Graph) -> list[int]:
    (true_labels, true_ids), (labels, ids) = _regions(true), _regions(found)
    shared = np.zeros((true_labels.max() + 1, labels.max() + 1))
    np.add.at(shared, (true_labels, labels), 1)
    alike = shared >= REGION_IOU * (shared.sum(1, keepdims=True) + shared.sum(0) - shared)
    return [int(alike[true_ids][:, ids].any(1).sum()), len(ids), len(true_ids)]


def roof_counts(true: Graph, found: Graph, longer_side: int) -> Array:
    """Rows for corners, edges and regions; columns for hits, found and true."""
    true, found = (graph.moved(Affine.scale(FRAME_PX / longer_side)) for graph in (true, found))
    regions = _region_counts(true, found)
    true, found = true.without_straight_corners(), found.without_straight_corners()
    distance = cdist(found.corners, true.corners)
    rows, columns = linear_sum_assignment(distance.clip(max=CORNER_PX + 1) ** 2)
    match = np.full(len(found.corners), -1)
    match[rows] = np.where(distance[rows, columns] <= CORNER_PX, columns, -1)
    joined = true.neighbours()
    edge_hits = sum(a >= 0 and b in joined[a] for a, b in match[found.edges].tolist())
    corners = [int((match >= 0).sum()), len(found.corners), len(true.corners)]
    return np.array([corners, [edge_hits, len(found.edges), len(true.edges)], regions])
