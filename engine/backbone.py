"""The ResNet feature pyramid and the top-down decoder that the networks share.

Level `l` has one cell for every 2**l pixels.
"""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

IMAGENET_MEAN, IMAGENET_STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


def conv_block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Backbone(nn.Module):
    """Six levels of features from a timm ResNet.

    Args:
        name: the ResNet's name in timm.
        full: use the ResNet's last stage as level 5 and convolve the image into level 0, as CornerFormer
            does. Otherwise level 5 is one narrow convolution and level 0 is the image, which drops three
            quarters of a ResNet-18's parameters.
        pretrained: download ImageNet weights.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, full: bool, pretrained: bool) -> None:
        super().__init__()
        # A model's card gives the name, and timm would fetch a name that points to a hub.
        if name.partition(".")[0] not in timm.list_models("resnet*"):
            raise ValueError(f"{name!r} is not a ResNet")
        resnet = timm.create_model(name, pretrained=pretrained).get_submodule
        widths = [info["num_chs"] for info in resnet("").feature_info]  # type: ignore[union-attr]
        self.channels: list[int] = [64, *widths] if full else [3, *widths[:4], 128]
        self.level0 = nn.Sequential(conv_block(3, 64), conv_block(64, 64)) if full else nn.Identity()
        self.level1 = nn.Sequential(resnet("conv1"), resnet("bn1"), resnet("act1"))
        self.level2 = nn.Sequential(resnet("maxpool"), resnet("layer1"))
        self.level3, self.level4 = resnet("layer2"), resnet("layer3")
        self.level5 = resnet("layer4") if full else conv_block(widths[3], 128, stride=2)
        # Levels 1 and 2 keep their ImageNet filters: a training step on a CPU takes a third less time.
        self.level1.requires_grad_(False)
        self.level2.requires_grad_(False)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        self.level1.eval()
        self.level2.eval()
        return self

    def forward(self, images: Tensor, condition: Tensor | None = None) -> list[Tensor]:
        """Takes (batch, height, width, 3) RGB in 0..255, and optionally features to add to level 2."""
        pixels = (images.permute(0, 3, 1, 2) - self.mean) / self.std
        level1 = self.level1(pixels)
        level2 = self.level2(level1)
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
