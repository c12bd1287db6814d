"""CornerFormer's four losses (equation 10), and one for the mask of the roof that is meant."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ...engine.devices import Device
from ...engine.roofs.cornerformer.corner_decoder import DIRECTIONS, LINE, ROOF
from ...engine.roofs.cornerformer.direction_corners import MIN_SCORE, Corners
from ...engine.roofs.cornerformer.network import CornerFormer, Features
from .crops import Crop
from .targets import dense_targets, edge_targets, match_corners

PEAK_WEIGHT = 3.0
"""Extra weight at a corner's peak. A spare corner can be dropped later; a missed one takes its edges with it."""


def _look(network: CornerFormer, crops: Sequence[Crop], device: Device) -> Features:
    inputs = zip(*((crop.image, crop.hint, crop.detail.code) for crop in crops), strict=True)
    return network.look(*(device.tensor(np.array(part)) for part in inputs))


def _dense_errors(
    network: CornerFormer, features: Features, crops: Sequence[Crop], device: Device
) -> dict[str, Tensor]:
    targets = device.tensor(np.stack([dense_targets(crop, network.config.stride) for crop in crops]))
    maps, known = targets[:, :-1], targets[:, -1:]
    errors = F.binary_cross_entropy_with_logits(features.maps, maps, reduction="none")
    return {
        "direction": 12 * (errors[:, DIRECTIONS] * (1 + PEAK_WEIGHT * maps[:, DIRECTIONS]) * known).mean(),
        "segment": 3 * (errors[:, LINE] * known).mean(),
        "mask": 1.5 * errors[:, ROOF].mean(),
    }


def _training_corners(found: Corners, crops: Sequence[Crop]) -> tuple[Corners, list[np.ndarray]]:
    """The network's own corners and their labels. While it finds under half of a roof's, the rest are given."""
    positions, scores, matches = [], [], []
    for xy, score, crop in zip(found.xy.cpu().numpy(), found.score.cpu().numpy(), crops, strict=True):
        count = min(int((score > 0).sum()), 2 * len(crop.graph.corners) + 12)
        xy, score = xy[:count], score[:count]
        match = match_corners(xy, crop)
        missed = np.setdiff1d(np.arange(len(crop.graph.corners)), match)
        if 2 * len(missed) > len(crop.graph.corners):
            xy, match = np.concatenate([xy, crop.graph.corners[missed]]), np.concatenate([match, missed])
            score = np.concatenate([score, np.full(len(missed), MIN_SCORE)])
        positions.append(found.xy.new_tensor(xy))
        scores.append(found.score.new_tensor(score))
        matches.append(match)
    corners = Corners(pad_sequence(positions, True), pad_sequence(scores, True))
    return corners, [np.pad(match, (0, corners.score.shape[1] - len(match)), constant_values=-1) for match in matches]


def locating_losses(network: CornerFormer, crops: Sequence[Crop], device: Device) -> dict[str, Tensor]:
    return {"locate": 2 * _dense_errors(network, _look(network, crops, device), crops, device)["mask"]}


def reading_losses(network: CornerFormer, crops: Sequence[Crop], device: Device) -> dict[str, Tensor]:
    features = _look(network, crops, device)
    corners, matches = _training_corners(network.corners(features), crops)
    edges = network.connect(features, corners)
    candidates = zip(
        matches, edges.candidates.pairs.cpu().numpy(), edges.candidates.ends.cpu().numpy(), crops, strict=True
    )
    true, known = device.tensor(np.array([edge_targets(*candidate) for candidate in candidates], np.float32)).unbind(1)
    weight = known * edges.candidates.real * (1 + 0.5 * true)
    weight = weight / weight.sum().clamp(min=1)
    return _dense_errors(network, features, crops, device) | {
        "boost": 0.5 * F.binary_cross_entropy_with_logits(edges.boosted, true, weight, reduction="sum"),
        "edge": 1.5 * F.binary_cross_entropy_with_logits(edges.logits, true, weight, reduction="sum"),
    }
