"""The learnable corner feature extractor (section 3.3), and the proposal feature of each candidate edge."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..tensors import sample, take
from .candidates import EVIDENCE, Candidates, along
from .presets import Config

LINE_CHANNELS, LINE_STEPS = 16, 6


class CornerFeatures(nn.Module):
    """Equations 2 to 4: each channel of a corner's feature is a learned blend of the three fine levels."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.width = config.fine_widths[0]
        self.to_width = nn.ModuleList(nn.Linear(width, self.width) for width in config.fine_widths)
        self.blend = nn.Linear(3 * self.width, 3 * self.width)

    def forward(self, fine: Sequence[Tensor], positions: Tensor) -> Tensor:
        read = [sample(level, positions[:, None])[:, :, 0].mT for level in fine]
        features = torch.stack([project(level) for project, level in zip(self.to_width, read, strict=True)], 2)
        return (self.blend(features.flatten(2)).view_as(features).softmax(2) * features).sum(2)


class ProposalFeatures(nn.Module):
    """A candidate's feature: its two corners', as in the paper, and what lies on the line between them."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.corners = CornerFeatures(config)
        self.line = nn.Conv2d(config.fine_widths[1], LINE_CHANNELS, 1)
        self.from_features = nn.Linear(2 * self.corners.width + LINE_CHANNELS * LINE_STEPS, config.width)
        self.from_evidence = nn.Sequential(
            nn.Linear(EVIDENCE, config.width), nn.ReLU(), nn.Linear(config.width, config.width)
        )
        self.norm = nn.LayerNorm(config.width)

    def forward(self, fine: Sequence[Tensor], corners: Tensor, candidates: Candidates, size: Tensor) -> Tensor:
        batch, count = candidates.real.shape
        ends = take(self.corners(fine, corners / size), candidates.pairs.flatten(1)).reshape(batch, count, -1)
        line = sample(self.line(fine[1]), along(candidates.ends, LINE_STEPS) / size).transpose(1, 2).flatten(2)
        return self.norm(self.from_features(torch.cat([ends, line], -1)) + self.from_evidence(candidates.evidence))
