"""QuadWindow: every window of a photo as a quadrangle, in one pass."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..backbone import Backbone, TopDown
from ..tensors import constant
from .attention import RowColumnAttention
from .perspective import Perspective, homography
from .points import START, FirstPoints, Refinement, shifted
from .presets import Config

JITTER = 0.025
"""Training shakes the points before each refinement, since they fit its photos better than they will a user's."""


def _shaken(points: Tensor) -> Tensor:
    """Shifts and stretches each point set, and moves each point a little besides."""
    shift, stretch = torch.randn(2, *points.shape[:2], 1, 2, device=points.device)
    return shifted(points, JITTER * (shift + stretch * constant(START, points) + 0.4 * torch.randn_like(points)))


class Features(NamedTuple):
    rectified_from_photo: Tensor
    tower: Tensor
    fine: Tensor
    centres: Tensor
    """(batch, 1, height / 8, width / 8) logits."""
    size: Tensor
    """The photo's (width, height)."""

    def peaks(self, count: int) -> tuple[Tensor, Tensor]:
        """The chances and the indices of the (batch, count) likeliest cells that top their neighbours."""
        logits = self.centres.detach()
        chances = (logits.sigmoid() * (logits == F.max_pool2d(logits, 3, 1, 1))).flatten(1)
        return chances.topk(min(count, chances.shape[1]))


class QuadWindow(nn.Module):
    def __init__(self, config: Config, pretrained: bool = False) -> None:
        super().__init__()
        self.config = config
        self.backbone = Backbone(config.backbone, True, pretrained, finest=2)
        top, *skips = self.backbone.channels[:1:-1]
        _, width, fine_width = config.widths
        self.perspective = Perspective(top, config.hidden) if config.perspective else None
        self.attention = nn.ModuleList(
            RowColumnAttention(channels, config.key_reduction, config.value_reduction) for channels in (top, *skips[:2])
        )
        self.top_down = TopDown(top, skips, config.widths, (1, 1, 2))
        self.first = FirstPoints(width, config.tower_depth)
        self.refinements = nn.ModuleList(
            Refinement(width, fine_width, config.hidden) for _ in range(config.refinements)
        )
        self.quality = nn.Linear(config.hidden, 1)
        # As RepPoints v2's verification does, maps of the windows and their sides sharpen the fine features.
        self.verify = nn.Conv2d(fine_width, 2, 1)

    def look(self, images: Tensor) -> Features:
        """The dense half. Takes (batch, height, width, 3) RGB in 0..255, with sides that are multiples of 32."""
        *coarse, finest = self.backbone(images)[:1:-1]
        size = constant([images.shape[2], images.shape[1]], finest)
        matrices = self.perspective(coarse[0], size) if self.perspective else homography(size.new_zeros(len(images), 4))
        top, *skips = (
            attend(level, matrices.detach(), size) for attend, level in zip(self.attention, coarse, strict=True)
        )
        _, middle, fine = self.top_down(top, [*skips, finest])
        tower, centres = self.first(middle)
        return Features(matrices, tower.float(), fine.float(), centres, size)

    def outline(self, features: Features, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The windows at (batch, k) cells.

        Returns:
            Their (stages, batch, k, 4, 2) corners in pixels, the best last, and (batch, k) logits of their IoU.
        """
        stages = [self.first.at(features.tower, cells, features.size)]
        for refine in self.refinements:
            points = _shaken(stages[-1]) if self.training else stages[-1]
            points, seen = refine(points, features.tower, features.fine, features.size)
            stages.append(points)
        return torch.stack(stages)[..., :4, :], self.quality(seen)[..., 0].float()
