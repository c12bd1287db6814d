"""The aspect field, which the paper does not have: the way in which the roof falls at every cell of a crop."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..tensors import constant, exactly, sample
from .candidates import Candidates, along
from .presets import Config

ASPECTS = 24
"""Class k falls at the angle 2πk / ASPECTS from the crop's x axis towards its y axis. One more class is flat."""
WIDTH, STEPS, SIDE_PX = 64, 4, 3.5


def slopes_of(logits: Tensor) -> Tensor:
    """(batch, 3, h, w): the mean downhill direction as x and y, and the probability of a flat roof."""
    angles = [2 * math.pi * k / ASPECTS for k in range(ASPECTS)]
    classes = constant([[math.cos(angle), math.sin(angle), 0] for angle in angles] + [[0, 0, 1]], logits)
    with exactly(logits):
        return (logits.float().permute(0, 2, 3, 1).softmax(-1) @ classes).permute(0, 3, 1, 2)


class AspectField(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.context = nn.Conv2d(config.fine_widths[0], WIDTH, 3, padding=2, dilation=2)
        self.local = nn.Conv2d(config.fine_widths[1], WIDTH, 1)
        self.classify = nn.Conv2d(WIDTH, ASPECTS + 1, 1)
        self.to_proposal = nn.Sequential(nn.Linear(7 * STEPS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, config.width))
        for parameter in self.to_proposal[2].parameters():
            nn.init.normal_(parameter, std=1e-3)

    def forward(self, fine: Sequence[Tensor]) -> Tensor:
        """(batch, ASPECTS + 1, h, w) logits, on the grid of the middle one of the fine levels."""
        context = F.interpolate(self.context(fine[0]), fine[1].shape[2:])
        return self.classify(F.relu(context + self.local(fine[1]))).float()

    def across(self, logits: Tensor, candidates: Candidates, size: Tensor) -> Tensor:
        """A feature for each candidate edge, from how the roof falls on its two sides. A change is an edge."""
        with torch.no_grad(), exactly(logits):
            unit = F.normalize(candidates.ends[:, :, 1] - candidates.ends[:, :, 0], dim=-1)
            normal, points = unit.flip(-1) * constant([-1, 1], unit), along(candidates.ends, STEPS)
            slopes, axes = slopes_of(logits), torch.stack([unit, normal], -1)
            sides = []
            for offset in -SIDE_PX, SIDE_PX:
                seen = sample(slopes, (points + offset * normal[:, :, None]) / size).permute(0, 2, 3, 1)
                sides.append(torch.cat([seen[..., :2] @ axes, seen[..., 2:]], -1))
            change = (sides[0] - sides[1]).norm(dim=-1, keepdim=True)
        return self.to_proposal(torch.cat([*sides, change], -1).flatten(2))
