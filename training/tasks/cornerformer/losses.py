"""CornerFormer's four losses (equation 10), one for the mask of the roof that is meant, and one for its aspects."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ....engine.arrays import Array
from ....engine.modeling.cornerformer.aspect_field import ASPECTS
from ....engine.modeling.cornerformer.corner_decoder import DIRECTIONS, LINE, ROOF
from ....engine.modeling.cornerformer.direction_corners import MIN_SCORE, Corners
from ....engine.modeling.cornerformer.network import CornerFormer, Features
from ....engine.modeling.tensors import constant
from ...batches import Batch
from .targets import Truth, edge_targets, match_corners

BOOST_WEIGHT, EDGE_WEIGHT, ASPECT_WEIGHT = 0.5, 1.5, 0.3
PLAIN_CORNERS = 26
PEAK_WEIGHT = 3.0
"""Extra weight at a corner's peak. A spare corner can be dropped later; a missed one takes its edges with it."""


def dense_losses(features: Features, maps: Tensor, known: Tensor | float = 1.0) -> dict[str, Tensor]:
    """For the confidence maps. `known` is 0 where the absence of a corner or a line says nothing."""
    errors = F.binary_cross_entropy_with_logits(features.maps, maps, reduction="none")
    weights = known + (1 - known) * (maps > 0.05)
    return {
        "direction": 12
        * (errors[:, DIRECTIONS] * (1 + PEAK_WEIGHT * maps[:, DIRECTIONS]) * weights[:, DIRECTIONS]).mean(),
        "segment": 3 * (errors[:, LINE] * weights[:, LINE]).mean(),
        "mask": 1.5 * errors[:, ROOF].mean(),
    }


def aspect_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy, in which the two neighbouring directions share a fifth of a label."""
    labels = F.one_hot(classes + 1, ASPECTS + 2)[..., 1:].float()
    pitched = labels[..., :ASPECTS]
    labels[..., :ASPECTS] = 0.8 * pitched + 0.1 * (pitched.roll(1, -1) + pitched.roll(-1, -1))
    return -(labels * logits.permute(0, 2, 3, 1).log_softmax(-1)).sum() / (0.5 * classes.numel())


def _training_corners(found: Corners, truths: Sequence[Truth]) -> tuple[Corners, Array]:
    """The network's own corners and their labels. While it finds under half of a roof's, the rest are given."""
    rows = []
    for own, truth in zip(torch.cat([found.xy, found.score[..., None]], -1).cpu().numpy(), truths, strict=True):
        labelled = truth.graph.corners
        own = own[: min(np.count_nonzero(own[:, 2]), 2 * len(labelled) + 12)]
        row = np.column_stack([own, match_corners(own[:, :2], truth)])
        if 2 * np.count_nonzero(row[:, 3] >= 0) < len(labelled):
            missed = np.setdiff1d(np.arange(len(labelled)), row[:, 3])
            row = np.concatenate([row, np.column_stack([labelled[missed], np.full(len(missed), MIN_SCORE), missed])])
        rows.append(row)
    padded = np.tile([0.0, 0, 0, -1], (len(rows), max(2, *map(len, rows)), 1))
    for place, row in zip(padded, rows, strict=True):
        place[: len(row)] = row
    corners = constant(padded, found.xy)
    return Corners(corners[..., :2], corners[..., 2]), padded


def _edge_losses(network: CornerFormer, features: Features, truths: Sequence[Truth]) -> Tensor:
    """The boosting loss and the edge loss."""
    corners, table = _training_corners(network.corners(features), truths)
    edges = network.connect(features, corners)
    labels = [
        edge_targets(rows[:, 3].astype(int), pairs, rows[pairs, :2], truth)
        for rows, pairs, truth in zip(table, edges.candidates.pairs.cpu().numpy(), truths, strict=True)
    ]
    true, known = constant(np.array(labels), edges.logits).unbind(1)
    weight = known * edges.candidates.real * (1 + 0.5 * true)
    weight = weight / weight.sum().clamp(min=1)
    return torch.stack([F.binary_cross_entropy_with_logits(each, true, weight, reduction="sum") for each in edges[1:]])


def roof_losses(network: CornerFormer, batch: Batch) -> dict[str, Tensor]:
    features, truths = network.look(batch["image"], batch["prompt"], batch["detail"]), batch["truths"]
    dense = dense_losses(features, batch["maps"][:, :-1], batch["maps"][:, -1:])
    if not truths:
        return {"locate": 2 * dense["mask"]}
    if features.aspects is not None:
        dense["aspect"] = ASPECT_WEIGHT * aspect_loss(features.aspects, batch["aspects"])
    # Plain roofs go apart from intricate ones, which would outweigh them and pad them to their own length.
    is_plain = np.array([len(truth.graph.corners) <= PLAIN_CORNERS for truth in truths])
    plain, intricate = np.flatnonzero(is_plain).tolist(), np.flatnonzero(~is_plain).tolist()
    groups = [rows for rows in (plain, intricate[: 1 + len(truths) // 4]) if rows]
    boost, edge = torch.stack(
        [len(rows) * _edge_losses(network, features.of_crops(rows), [truths[row] for row in rows]) for rows in groups]
    ).sum(0) / sum(map(len, groups))
    return dense | {"boost": BOOST_WEIGHT * boost, "edge": EDGE_WEIGHT * edge}
