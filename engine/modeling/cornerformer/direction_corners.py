"""The direction corner module (section 3.2): peaks of the four direction channels, clustered into corners."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from ..tensors import constant, take

COMPASS = ((1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0))
"""The way in which each channel's edges leave a corner: right, down, left, up."""

MIN_SCORE = 0.12
CLUSTER_PX, FACING_PX = 2.7, 1.4


class Corners(NamedTuple):
    """The corners of a batch, strongest first, padded to one length."""

    xy: Tensor
    """(batch, n, 2) crop pixels."""
    score: Tensor
    """(batch, n) in 0..1, and 0 for padding."""


def _peaks(logits: Tensor, limit: int) -> tuple[Tensor, Tensor, Tensor]:
    """The strongest local maxima: their position in cells, their score and their channel."""
    height, width = logits.shape[2:]
    scores = (logits.sigmoid() * (logits == F.max_pool2d(logits, 3, 1, 1))).flatten(1)
    score, index = scores.topk(min(limit, scores.shape[1]))
    count = max(int((score > MIN_SCORE).sum(1).max()), 2)
    score, index = score[:, :count], index[:, :count]
    channel, y, x = index // (height * width), index // width % height, index % width
    padded = F.pad(logits, (1, 1, 1, 1), mode="replicate").flatten(1)
    centre = (channel * (height + 2) + y + 1) * (width + 2) + x + 1

    def vertex(step: int) -> Tensor:
        """A Gaussian's logarithm is a parabola, so three cells place its top between cells."""
        before, at, after = (F.logsigmoid(padded.gather(1, centre + k * step)) for k in (-1, 0, 1))
        return (0.5 * (after - before) / (2 * at - before - after).clamp(min=1e-4)).clamp(-0.5, 0.5)

    return torch.stack([x + vertex(1), y + vertex(width + 2)], -1) + 0.5, score * (score > MIN_SCORE), channel


@torch.no_grad()
def propose_corners(logits: Tensor, stride: int, limit: int) -> Corners:
    """Turns (batch, 4, h, w) direction logits into at most `limit` sub-pixel corners a crop.

    Peaks that lie close together are one corner, unless they face each other: then they are the two
    ends of a tiny edge, which is what the direction channels are for.
    """
    cells, score, channel = _peaks(logits, 3 * limit)
    xy, way = cells * stride, constant(COMPASS, logits)[channel]
    distance = torch.cdist(xy, xy)
    stronger = torch.ones_like(distance, dtype=torch.bool).tril(-1)
    ahead = way @ xy.mT - (way * xy).sum(-1, keepdim=True)
    facing = stronger & (distance < CLUSTER_PX) & (way @ way.mT < -0.5) & (ahead > FACING_PX)
    radius = torch.where(facing.any(2, keepdim=True), FACING_PX, CLUSTER_PX)
    leads = (score > 0) & ~(stronger & (distance < radius)).any(2)
    gap, leader = distance.masked_fill(~leads[:, None], torch.inf).min(2)
    weight = (score * (gap < CLUSTER_PX))[..., None] ** 2
    weighted = torch.cat([xy * weight, weight], -1)
    sums = torch.zeros_like(weighted).scatter_add_(1, leader[..., None].expand_as(weighted), weighted)
    best, order = (score * leads).topk(min(max(int(leads.sum(1).max()), 2), limit))
    return Corners(take(sums[..., :2] / sums[..., 2:].clamp(min=1e-6), order), best)
