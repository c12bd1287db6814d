"""Candidate edges: pairs of corners, pruned by what the confidence maps show between them."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..tensors import constant, sample, take
from .corner_decoder import DIRECTIONS, LINE, ROOF
from .direction_corners import COMPASS, Corners
from .presets import Config

STEPS = 12
EVIDENCE = 2 * STEPS + 14


class Candidates(NamedTuple):
    """The candidate edges of a batch, padded to one length."""

    pairs: Tensor
    """(batch, k, 2) corner indices."""
    ends: Tensor
    """(batch, k, 2, 2) crop pixels."""
    real: Tensor
    """(batch, k), false for padding."""
    evidence: Tensor
    """(batch, k, EVIDENCE) what the confidence maps and the other corners say of each."""


def along(ends: Tensor, steps: int) -> Tensor:
    """Evenly spaced points on (..., 2, 2) segments, as (..., steps, 2)."""
    share = ((torch.arange(steps, device=ends.device) + 0.5) / steps)[:, None]
    return ends[..., :1, :] * (1 - share) + ends[..., 1:, :] * share


def _skipped_corner(ends: Tensor, unit: Tensor, length: Tensor, corners: Corners) -> Tensor:
    """How surely a segment runs through a third corner, in 0..1. Such a pair is two edges, not one."""
    normal = unit.flip(-1) * constant([-1, 1], unit)
    forward, aside = (axis @ corners.xy.mT - (axis * ends[:, :, 0]).sum(-1, keepdim=True) for axis in (unit, normal))
    between = (forward > 1.5) & (forward < length - 1.5)
    return ((1 - aside.abs() / 3).clamp(min=0) * between * corners.score[:, None]).amax(-1, keepdim=True)


@torch.no_grad()
def propose_edges(corners: Corners, maps: Tensor, size: Tensor, config: Config) -> Candidates:
    """Keeps each crop's likeliest pairs. `maps` are the confidence logits and `size` the crop's (width, height)."""
    batch, count = corners.score.shape
    chances = maps.sigmoid()
    pairs = torch.triu_indices(count, count, 1, device=maps.device).T
    ends = corners.xy[:, pairs]
    line = sample(chances[:, LINE], along(ends, STEPS) / size)[:, 0]
    both = corners.score[:, pairs].prod(-1)
    prior = (line + 0.03).log().mean(-1) + 0.25 * both.log()

    quota = ((corners.score > 0).sum(1, keepdim=True) * config.pairs_per_corner + 4).clamp(max=config.max_pairs)
    keep = min(int(quota.max()), len(pairs))
    prior, shortlist = prior.topk(min(3 * keep, len(pairs)))
    pairs, ends = pairs[shortlist], take(ends, shortlist)
    # Each edge runs towards the lower right, so that its features do not depend on the corners' order.
    backwards = ((ends[:, :, 1] - ends[:, :, 0]) * constant([1, 0.4], size)).sum(-1, keepdim=True) < 0
    pairs, ends = torch.where(backwards, pairs.flip(2), pairs), torch.where(backwards[..., None], ends.flip(2), ends)
    vector = ends[:, :, 1] - ends[:, :, 0]
    length = vector.norm(dim=-1, keepdim=True).clamp(min=0.1)
    unit = vector / length
    skipped = _skipped_corner(ends, unit, length, corners)
    leaving = torch.stack([unit, -unit], 2) @ constant(COMPASS, size).T
    heading = (sample(chances[:, DIRECTIONS], ends / size).permute(0, 2, 3, 1) * leaving.clamp(min=0) ** 2).sum(-1)
    prior, order = (prior + 0.25 * (heading + 0.03).log().sum(-1) - 2 * skipped[..., 0]).topk(keep)

    pairs, ends, unit, length, skipped, heading = (
        take(v, order) for v in (pairs, ends, unit, length, skipped, heading)
    )
    profile = sample(chances[:, LINE.start : ROOF.stop], along(ends, STEPS) / size).permute(0, 2, 1, 3)
    x, y = unit.split(1, -1)
    evidence = [
        profile.flatten(2),
        profile.amin(-1),
        corners.score.gather(1, pairs.flatten(1)).view(batch, keep, 2),
        heading,
        skipped,
        prior[..., None].clamp(min=-6) / 3,
        unit,
        (2 * x * y).abs(),
        ((x * y).abs() * length / 2).clamp(max=2),
        length.log() - 3,
        (4 / length).clamp(max=2),
    ]
    real = prior.isfinite() & (torch.arange(keep, device=maps.device) < quota)
    return Candidates(pairs, ends, real, torch.cat(evidence, -1))
