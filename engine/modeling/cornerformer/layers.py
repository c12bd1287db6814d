"""Transformer parts that several stages use. A position is (x, y) in 0..1 across the crop."""

import math
from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn

from ..tensors import constant, sample
from .presets import Config

COARSE_LEVELS = 3


def cosine_encoding(positions: Tensor, channels: int) -> Tensor:
    """(..., 2) positions as (..., channels) waves, from half a period across the crop to 32 periods."""
    angles = positions[..., None] * math.pi * torch.logspace(0, 6, channels // 4, base=2, device=positions.device)
    return torch.cat([angles.sin(), angles.cos()], -1).flatten(-2)


def tokens(features: Tensor) -> Tensor:
    """(batch, channels, h, w) as (batch, h * w, channels)."""
    return features.permute(0, 2, 3, 1).flatten(1, 2)


def as_map(cells: Tensor, like: Tensor) -> Tensor:
    """The inverse of `tokens`, on the grid of `like`."""
    return cells.unflatten(1, like.shape[2:]).permute(0, 3, 1, 2)


class FeedForward(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.mix = nn.Sequential(
            nn.Linear(config.width, config.hidden), nn.ReLU(), nn.Linear(config.hidden, config.width)
        )
        self.norm = nn.LayerNorm(config.width)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(features + self.mix(features))


class DeformableAttention(nn.Module):
    """Equation 8 with its Add & Norm: each query reads a few learned places near its reference position."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.heads, self.points = config.heads, config.points
        places = config.heads * COARSE_LEVELS * config.points
        self.offsets, self.weights = nn.Linear(config.width, places * 2), nn.Linear(config.width, places)
        self.value, self.output = nn.Linear(config.width, config.width), nn.Linear(config.width, config.width)
        self.norm = nn.LayerNorm(config.width)
        # The places start on a spiral round the reference, so that no two begin by reading the same thing.
        turn = torch.arange(places) * 2.4
        reach = (torch.arange(places) % config.points + 0.5)[:, None]
        nn.init.zeros_(self.offsets.weight)
        self.offsets.bias.data = (torch.stack([turn.cos(), turn.sin()], 1) * reach).flatten()

    def forward(self, queries: Tensor, encoding: Tensor, references: Tensor, levels: Sequence[Tensor]) -> Tensor:
        """Takes (batch, n, width) queries, their position encoding, (batch or 1, n, 2) references and coarse maps."""
        batch, count, _ = queries.shape
        located = queries + encoding
        # The queries come last, since sums and products are slow along a short axis.
        offsets = self.offsets(located).view(batch, count, self.heads, COARSE_LEVELS, self.points, 2).movedim(1, -2)
        weights = self.weights(located).mT.reshape(batch * self.heads, 1, -1, count).softmax(2).split(self.points, 2)
        read = []
        for level, offset, weight in zip(levels, offsets.contiguous().unbind(2), weights, strict=True):
            height, width = level.shape[2:]
            values = as_map(self.value(tokens(level)), level).reshape(batch * self.heads, -1, height, width)
            places = references[:, None, None] + offset / constant([width, height], references)
            read.append(sample(values, places.flatten(0, 1)) * weight)
        gathered = reduce(torch.add, read).sum(2).view(batch, -1, count).mT
        return self.norm(queries + self.output(gathered.contiguous()))
