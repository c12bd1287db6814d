"""ConvNeXt (Liu et al. 2022), cut into stages that each end in a norm.

timm has it too, but importing timm takes as long as reading a hundred roofs. Only a new network needs it, for weights.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTHS = {"convnext_atto": (40, 80, 160, 320), "convnext_pico": (64, 128, 256, 512)}
DEPTHS = (2, 2, 6, 2)
SKIP_CHANCES = (0.0, 0.05, 0.12, 0.15)
"""Stochastic depth: how often training leaves out a block of each stage."""


class Norm(nn.LayerNorm):
    """Normalises the channels of (batch, channels, h, w), at no cost for the layout when that is channels-last."""

    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Block(nn.Module):
    def __init__(self, width: int, skip_chance: float) -> None:
        super().__init__()
        self.skip_chance = skip_chance
        self.gain = nn.Parameter(torch.full((width,), 1e-6))
        self.spread, self.norm = nn.Conv2d(width, width, 7, padding=3, groups=width), nn.LayerNorm(width, eps=1e-6)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def _spread(self, features: Tensor) -> Tensor:
        if not features.is_cuda:
            return self.spread(features)
        # In channels-last this goes to cuDNN, which takes over a second to plan for each new size of crop.
        weight = self.spread.weight.clone(memory_format=torch.contiguous_format)
        return F.conv2d(features.contiguous(), weight, self.spread.bias, padding=3, groups=len(weight))

    def forward(self, features: Tensor) -> Tensor:
        change = self.narrow(F.gelu(self.widen(self.norm(self._spread(features).permute(0, 2, 3, 1)))))
        gain: Tensor = self.gain
        if self.training and self.skip_chance:
            gain = gain * F.dropout(gain.new_ones(len(features), 1, 1, 1), self.skip_chance)
        return torch.addcmul(features.permute(0, 2, 3, 1), change, gain).permute(0, 3, 1, 2)


def stages(name: str, count: int, pretrained: bool) -> list[nn.Sequential]:
    """The first `count` stages, which give levels 2 and up."""
    widths = WIDTHS[name.partition(".")[0]][:count]
    built: list[nn.Sequential] = []
    for above, width, depth, chance in zip((3, *widths), widths, DEPTHS, SKIP_CHANCES, strict=False):
        entry = [nn.Conv2d(above, width, 2, 2)] if built else [nn.Conv2d(above, width, 4, 4), Norm(width)]
        built.append(nn.Sequential(*entry, *(Block(width, chance) for _ in range(depth)), Norm(width)))
    if pretrained:
        import timm

        # Both list their parameters in the order in which they are used.
        theirs = timm.create_model(name, pretrained=True).parameters()
        for parameter, source in zip(nn.ModuleList(built).parameters(), theirs, strict=False):
            parameter.data = source.data.reshape(parameter.shape)
    return built
