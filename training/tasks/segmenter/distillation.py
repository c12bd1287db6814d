"""Feature distillation: the segmenter's backbone also learns to predict the features of DINOv2.

DINOv2's features carry over to unseen places far better than those of a small ConvNeXt, but take too long to compute
for users. Here they cost nothing after training.
"""

from typing import Any

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from ....engine.modeling.backbone import IMAGENET_MEAN, IMAGENET_STD
from ....engine.modeling.segmenter import SegmenterNetwork
from ....engine.modeling.tensors import constant
from ...batches import Batch
from ..teacher import Teacher
from .task import SegmenterTask

TEACHER, BLOCKS, PATCH_PX, CHANNELS = "vit_small_patch14_dinov2.lvd142m", [6, 11], 14, 2 * 384
PIXELS_PER_PATCH = 32 / 3
"""Of the segmenter's. The teacher does best at about 0.25 m a pixel."""
DISTILLED_SHARE, WEIGHT = 0.4, 2.0


class Dino(nn.Module):
    def __init__(self) -> None:
        import timm

        super().__init__()
        self.transformer: Any = timm.create_model(TEACHER, pretrained=True, dynamic_img_size=True)

    def forward(self, images: Tensor) -> Tensor:
        """(batch, side, side, 3) RGB in 0..255 to (batch, CHANNELS, n, n) features, less their mean."""
        pixels = (images - constant(IMAGENET_MEAN, images)) / constant(IMAGENET_STD, images)
        side = round(images.shape[1] / PIXELS_PER_PATCH) * PATCH_PX
        pixels = F.interpolate(pixels.permute(0, 3, 1, 2), (side, side), mode="bilinear")
        levels = self.transformer.forward_intermediates(pixels, BLOCKS, norm=True, intermediates_only=True)
        return torch.cat([F.normalize(level - level.mean((0, 2, 3), keepdim=True), dim=1) for level in levels], 1)


class Student(nn.Module):
    """A segmenter, and the layers that take its features to the teacher's. Those are dropped after training."""

    def __init__(self, segmenter: SegmenterNetwork) -> None:
        super().__init__()
        self.segmenter, width = segmenter, sum(segmenter.backbone.channels[3:5])
        self.projection = nn.Sequential(nn.Conv2d(width, width, 1), nn.GELU(), nn.Conv2d(width, CHANNELS, 1))


class FeatureDistillationTask:
    def __init__(self, task: SegmenterTask) -> None:
        self.task, self.teacher = task, Teacher(Dino())

    def draw(self, rng: Generator, scale: int) -> Batch:
        return self.task.draw(rng, scale)

    def losses(self, student: Student, batch: Batch) -> dict[str, Tensor]:
        levels, count = student.segmenter.backbone(batch["image"]), max(round(DISTILLED_SHARE * len(batch["image"])), 1)
        wanted = self.teacher(batch["image"][:count])
        own = torch.cat([F.interpolate(level[:count], wanted.shape[2:], mode="bilinear") for level in levels[3:5]], 1)
        distance = 1 - F.cosine_similarity(student.projection(own).float(), wanted.float()).mean()
        return self.task.losses_of(student.segmenter.decode(levels), batch) | {"features": WEIGHT * distance}
