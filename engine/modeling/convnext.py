"""ConvNeXt (Liu et al. 2022), cut into stages that each end in a norm.

timm has it too, but importing timm takes as long as reading a hundred roofs. Only a new network needs it, for weights.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

WIDTHS = {"convnext_pico": (64, 128, 256, 512)}
DEPTHS = (2, 2, 6, 2)
SKIP_CHANCES = (0.0, 0.05, 0.12, 0.15)
"""Stochastic depth: how often training leaves out a block of each stage."""
TIMM_NAMES = {"gain": "gamma", "spread": "conv_dw", "norm": "norm", "widen": "mlp.fc1", "narrow": "mlp.fc2"}
"""timm's name for each part of a block."""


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
        if features.is_cuda:
            # In channels-last this goes to cuDNN, which takes over a second to plan for each new size of crop.
            weight = self.spread.weight.clone(memory_format=torch.contiguous_format)
            return F.conv2d(features.contiguous(), weight, self.spread.bias, padding=3, groups=len(weight))
        return self.spread(features)

    def _change(self, cells: Tensor) -> Tensor:
        return self.narrow(F.gelu(self.widen(self.norm(cells))))

    def forward(self, features: Tensor) -> Tensor:
        cells, spread = features.permute(0, 2, 3, 1), self._spread(features).permute(0, 2, 3, 1)
        gain: Tensor = self.gain
        if self.training and self.skip_chance:
            gain = gain * (chosen := F.dropout(gain.new_ones(len(cells), 1, 1, 1), self.skip_chance))
            # Only a CPU gains from sparing the images that are left out: a GPU would wait to say which they are.
            if cells.is_cpu and not chosen.all():
                kept = chosen.flatten().nonzero()[:, 0]
                change = self._change(spread.index_select(0, kept)) * gain[kept]
                return cells.float().index_add(0, kept, change).permute(0, 3, 1, 2)
        return torch.addcmul(cells, self._change(spread), gain).permute(0, 3, 1, 2)


def _load_stage(stage: nn.Sequential, number: int, weights: dict[str, Tensor]) -> None:
    """Takes each tensor by its name in timm, where the norm that ends a stage belongs to the next one."""
    layers = [f"stages.{number}.downsample.1"] if number else ["stem.0", "stem.1"]
    layers += [f"stages.{number}.blocks.{block}" for block in range(DEPTHS[number])]
    layers += [f"stages.{number + 1}.downsample.0" if number + 1 < len(DEPTHS) else "head.norm"]
    for layer, prefix in zip(stage, layers, strict=True):
        layer.load_state_dict(
            {
                key: weights[".".join([prefix, *(TIMM_NAMES.get(part, part) for part in key.split("."))])].view_as(own)
                for key, own in layer.state_dict().items()
            }
        )


def stages(name: str, count: int, pretrained: bool) -> list[nn.Sequential]:
    """The first `count` stages, which give levels 2 and up."""
    widths = WIDTHS[name.partition(".")[0]][:count]
    built: list[nn.Sequential] = []
    for above, width, depth, chance in zip((3, *widths), widths, DEPTHS, SKIP_CHANCES, strict=False):
        entry = [nn.Conv2d(above, width, 2, 2)] if built else [nn.Conv2d(above, width, 4, 4), Norm(width)]
        built.append(nn.Sequential(*entry, *(Block(width, chance) for _ in range(depth)), Norm(width)))
    if pretrained:
        import timm

        weights = timm.create_model(name, pretrained=True).state_dict()
        for number, stage in enumerate(built):
            _load_stage(stage, number, weights)
    return built
