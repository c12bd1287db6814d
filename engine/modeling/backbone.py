"""The feature pyramid and the top-down decoder that the networks share.

Level `l` has one cell for every 2**l pixels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from . import convnext

IMAGENET_MEAN, IMAGENET_STD = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)


def conv_block(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _resnet(name: str, pretrained: bool) -> tuple[list[nn.Module], list[int]]:
    """Levels 1 to 5, and their channels."""
    import timm

    # A model's card gives the name, and timm would fetch a name that points to a hub.
    if name.partition(".")[0] not in timm.list_models("resnet*"):
        raise ValueError(f"{name!r} is not a known backbone")
    part = timm.create_model(name, pretrained=pretrained).get_submodule
    levels = [nn.Sequential(part("conv1"), part("bn1"), part("act1")), nn.Sequential(part("maxpool"), part("layer1"))]
    widths = [info["num_chs"] for info in part("").feature_info]  # type: ignore[union-attr]
    return [*levels, part("layer2"), part("layer3"), part("layer4")], widths


class Backbone(nn.Module):
    """Six levels of features from a ConvNeXt or a ResNet.

    Args:
        name: the network's name in timm.
        full: use its last stage as level 5. Otherwise level 5 is one narrow convolution, which drops over half
            of the parameters.
        pretrained: download ImageNet weights.
        finest: the finest level that is used. Finer ones are the image itself.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, full: bool, pretrained: bool, finest: int) -> None:
        super().__init__()
        self.is_resnet = name.partition(".")[0] not in convnext.WIDTHS
        if self.is_resnet:
            levels, widths = _resnet(name, pretrained)
        else:
            # A ConvNeXt starts at level 2, so level 1 is a branch of its own.
            levels = [
                conv_block(3, 24, 2, 5) if finest < 2 else nn.Identity(),
                *convnext.stages(name, 3 + full, pretrained),
            ]
            widths = [24 if finest < 2 else 3, *convnext.WIDTHS[name.partition(".")[0]]]
        self.channels: list[int] = [3 if finest else 64, *widths[:4], widths[4] if full else 128]
        self.level0 = nn.Identity() if finest else nn.Sequential(conv_block(3, 64), conv_block(64, 64))
        self.level1, self.level2, self.level3, self.level4 = levels[:4]
        self.level5 = levels[4] if full else conv_block(widths[3], 128, stride=2)
        # The first filters are learned only on a GPU, which spares a CPU the way back through the largest maps.
        self.level1.requires_grad_(not self.is_resnet)
        self.level2.requires_grad_(False)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(3, 1, 1), persistent=False)

    def train(self, mode: bool = True) -> "Backbone":
        super().train(mode)
        self.level1.train(mode and not self.is_resnet)
        self.level2.eval()
        return self

    def forward(self, images: Tensor, condition: Tensor | None = None) -> list[Tensor]:
        """Takes (batch, height, width, 3) RGB in 0..255, and optionally features to add to level 2."""
        pixels = (images.permute(0, 3, 1, 2) - self.mean) / self.std
        level1 = self.level1(pixels)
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
