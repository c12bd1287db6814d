"""The proposal feature enhancement module (section 3.4): self-attention among the candidate edges."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..tensors import constant, exactly
from .candidates import Candidates
from .layers import FeedForward
from .presets import Config

RELATIONS = 4


@torch.no_grad()
def relations(candidates: Candidates) -> Tensor:
    """How each two candidates lie, as (batch, RELATIONS, k, k) in 0..1.

    They meet at the first one's start, meet at its end, leave a shared corner the same way, or cross.
    Attention could learn this from positions, but takes far longer to.
    """
    start, end = candidates.ends.unbind(2)
    first, last = candidates.pairs.unbind(2)
    starts, ends = first[:, :, None] == first[:, None], last[:, :, None] == last[:, None]
    follows = first[:, :, None] == last[:, None]
    at_start, at_end = starts | follows, ends | follows.mT
    unit = F.normalize(end - start, dim=-1)
    cosine = unit @ unit.mT * ((starts | ends).float() - (follows | follows.mT).float())
    normal = unit.flip(-1) * constant([-1, 1], unit)
    offset = (normal * start).sum(-1, keepdim=True)
    straddles = (normal @ start.mT - offset) * (normal @ end.mT - offset) < 0
    crosses = straddles & straddles.mT & ~at_start & ~at_end
    overlaps = ((cosine - 0.85) / 0.15).clamp(min=0) * ~(starts & ends)
    return torch.stack([at_start & ~ends, at_end & ~starts, overlaps, crosses], 1)


class SelfAttention(nn.Module):
    """Equations 6 and 7."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads = config.heads
        self.query_key, self.value = nn.Linear(config.width, 2 * config.width), nn.Linear(config.width, config.width)
        self.output, self.norm = nn.Linear(config.width, config.width), nn.LayerNorm(config.width)

    def forward(self, features: Tensor, encoding: Tensor, bias: Tensor) -> Tensor:
        parts = (*self.query_key(features + encoding).chunk(2, -1), self.value(features))
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        attended = F.scaled_dot_product_attention(query, key, value, bias.to(query.dtype))
        return self.norm(features + self.output(attended.transpose(1, 2).flatten(2)))


class Pfem(nn.Module):
    """Holds the feed-forward networks too, which the edge decoder shares."""

    preference: Tensor

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention = nn.ModuleList(SelfAttention(config) for _ in range(config.pfem_layers))
        self.feed_forward = nn.ModuleList(FeedForward(config) for _ in range(config.pfem_layers))
        # Heads take turns to favour the edges at the start, those at the end, and rivals; any others are free.
        favoured = torch.tensor([[4.0, 0, 0, 0], [0, 4, 0, 0], [1, 1, 4, 4], [0, 0, 0, 0]])
        self.register_buffer("preference", favoured[torch.arange(config.heads) % len(favoured)], persistent=False)

    def forward(self, features: Tensor, encoding: Tensor, candidates: Candidates) -> Tensor:
        with exactly(features):
            related = relations(candidates)
        bias = (self.preference @ related.flatten(2)).unflatten(2, related.shape[2:])
        bias = bias.masked_fill(~candidates.real[:, None, None], -1e4)
        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            features = feed_forward(attention(features, encoding, bias))
        return features
