"""The image encoder (section 3.1): deformable self-attention over levels 3 to 5."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..tensors import cell_centres
from .layers import COARSE_LEVELS, DeformableAttention, FeedForward, as_map, cosine_encoding, tokens
from .presets import Config


class Encoder(nn.Module):
    def __init__(self, config: Config, channels: Sequence[int]) -> None:
        super().__init__()
        self.width = config.width
        self.inputs = nn.ModuleList(
            nn.Sequential(nn.Linear(count, config.width), nn.LayerNorm(config.width)) for count in channels
        )
        self.level_encoding = nn.Parameter(torch.randn(COARSE_LEVELS, config.width) * 0.1)
        self.attention = nn.ModuleList(DeformableAttention(config) for _ in range(config.encoder_layers))
        self.feed_forward = nn.ModuleList(FeedForward(config) for _ in range(config.encoder_layers))

    def forward(self, levels: Sequence[Tensor]) -> list[Tensor]:
        """Returns the global coarse features: the same three grids, `width` channels each."""
        centres = [cell_centres(level) for level in levels]
        encoding = torch.cat([cosine_encoding(c, self.width) + self.level_encoding[i] for i, c in enumerate(centres)])
        cells = torch.cat([project(tokens(level)) for project, level in zip(self.inputs, levels, strict=True)], 1)

        def maps(cells: Tensor) -> list[Tensor]:
            parts = cells.split([len(c) for c in centres], 1)
            return [as_map(part, level) for part, level in zip(parts, levels, strict=True)]

        for attention, feed_forward in zip(self.attention, self.feed_forward, strict=True):
            cells = feed_forward(attention(cells, encoding, torch.cat(centres)[None], maps(cells)))
        return maps(cells)
