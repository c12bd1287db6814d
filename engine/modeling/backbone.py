"""The feature pyramid and the top-down decoder that the networks share.

Level `l` has one cell for every 2**l pixels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from . import convnext
from .timm_models import TimmPyramid, is_resnet, resnet_stages

IMAGENET_MEAN, IMAGENET_STD = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]


def conv_block(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Backbone(nn.Module):
    """Six levels of features from any timm model that gives a feature pyramid.

    The compact ConvNeXt and the ResNets are cut into stages, so that a condition enters at level 2 and passes through
    the later ones. Any other model runs whole, as `TimmPyramid` describes.

    Args:
        name: the network's name in timm.
        full: use its last stage as level 5. Otherwise level 5 is one narrow convolution, which drops over half
            of the parameters.
        pretrained: download its pretrained weights. Nothing else is ever downloaded.
        finest: the finest level that is used. Finer ones are the image itself.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, full: bool, pretrained: bool, finest: int) -> None:
        super().__init__()
        convnext_widths = convnext.WIDTHS.get(name.partition(".")[0])
        self.is_resnet = not convnext_widths and is_resnet(name)
        self.pyramid: TimmPyramid | None = None
        mean, std = IMAGENET_MEAN, IMAGENET_STD
        if self.is_resnet:
            levels, widths = resnet_stages(name, pretrained)
        else:
            # Many networks start at level 2, so level 1 is a branch of its own.
            levels, widths = [conv_block(3, 24, 2, 5) if finest < 2 else nn.Identity()], [24 if finest < 2 else 3]
            if convnext_widths:
                levels += convnext.stages(name, 3 + full, pretrained)
                widths += convnext_widths
            else:
                self.pyramid = TimmPyramid(name, 3 + full, pretrained)
                levels += [nn.Identity() for _ in self.pyramid.widths]
                widths += self.pyramid.widths
                mean, std = self.pyramid.mean, self.pyramid.std
        self.channels: list[int] = [3 if finest else 64, *widths[:4], widths[4] if full else 128]
        self.level0 = nn.Identity() if finest else nn.Sequential(conv_block(3, 64), conv_block(64, 64))
        self.level1, self.level2, self.level3, self.level4 = levels[:4]
        self.level5 = levels[4] if full else conv_block(widths[3], 128, stride=2)
        # The first filters are learned only on a GPU, which spares a CPU the way back through the largest maps.
        self.level1.requires_grad_(not self.is_resnet)
        self.level2.requires_grad_(False)
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        self.level1.train(mode and not self.is_resnet)
        self.level2.eval()
        return self

    def forward(self, images: Tensor, condition: Tensor | None = None) -> list[Tensor]:
        """Takes (batch, height, width, 3) RGB in 0..255, and optionally features to add to level 2."""
        pixels = (images.permute(0, 3, 1, 2) - self.mean) / self.std
        level1 = self.level1(pixels)
        if self.pyramid:
            level2, level3, level4, *coarser = self.pyramid(pixels, condition)
            return [self.level0(pixels), level1, level2, level3, level4, *(coarser or [self.level5(level4)])]
        level2 = self.level2(level1 if self.is_resnet else pixels)
        if condition is not None:
            level2 = level2 + condition
        level3 = self.level3(level2)
        level4 = self.level4(level3)
        return [self.level0(pixels), level1, level2, level3, level4, self.level5(level4)]


class TopDown(nn.Module):
    """Carries coarse features down to fine levels, mixing in the backbone's features at each.

    Args:
        top: channels of the coarse features.
        skips: channels of the backbone's levels, coarse to fine.
        widths: channels of the result at those levels.
        depths: 3 x 3 convolutions at those levels.
    """

    def __init__(self, top: int, skips: Sequence[int], widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.from_above = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip([top, *widths], widths, strict=False))
        self.from_skip = nn.ModuleList(nn.Conv2d(a, b, 1, bias=False) for a, b in zip(skips, widths, strict=True))
        self.mix = nn.ModuleList(
            nn.Sequential(*(conv_block(width, width) for _ in range(depth)))
            for width, depth in zip(widths, depths, strict=True)
        )

    def forward(self, top: Tensor, skips: Sequence[Tensor]) -> list[Tensor]:
        levels = []
        for skip, from_above, from_skip, mix in zip(skips, self.from_above, self.from_skip, self.mix, strict=True):
            top = mix(F.interpolate(from_above(top), skip.shape[2:]) + from_skip(skip))
            levels.append(top)
        return levels
