"""Backbones from timm. It is slow to import, so only a model that names one of these pays for that."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIDES = 4, 8, 16, 32
"""Of levels 2 to 5."""
TRIAL_SIZE = 64, 96


def _create(name: str, pretrained: bool, **options: Any) -> Any:
    import timm

    # A model's card gives the name, and timm would fetch a name that points to a hub.
    if ":" in name or not timm.is_model(name):
        raise ValueError(f"{name!r} is not a known backbone")
    return timm.create_model(name, pretrained=pretrained, **options)


def is_resnet(name: str) -> bool:
    import timm

    return name.partition(".")[0] in timm.list_models(module="resnet")


def resnet_stages(name: str, pretrained: bool) -> tuple[list[nn.Module], list[int]]:
    """Levels 1 to 5, and their channels."""
    net = _create(name, pretrained)
    levels = [nn.Sequential(net.conv1, net.bn1, net.act1), nn.Sequential(net.maxpool, net.layer1)]
    return [*levels, net.layer2, net.layer3, net.layer4], [info["num_chs"] for info in net.feature_info]


class TimmPyramid(nn.Module):
    """The first `count` of levels 2 to 5, from a model that takes images of any size.

    Not every model can be entered halfway, so a condition is added to the first channels of each level afterwards.
    """

    def __init__(self, name: str, count: int, pretrained: bool) -> None:
        super().__init__()
        options = {"features_only": True} | ({"strict_img_size": False} if name.startswith("swin") else {})
        try:
            stages = _create(name, False, **options).feature_info.info
            last_at = {stage["reduction"]: index for index, stage in enumerate(stages)}
            self.model = _create(name, pretrained, out_indices=[last_at[each] for each in STRIDES[:count]], **options)
            with torch.no_grad():
                trial = self.eval()(torch.zeros(1, 3, *TRIAL_SIZE))
        except (AssertionError, KeyError, RuntimeError) as error:
            raise ValueError(f"{name!r} gives no feature pyramid for images of any size") from error
        self.train()
        self.widths = [level.shape[1] for level in trial]
        self.mean, self.std = ([255 * value for value in self.model.pretrained_cfg[key]] for key in ("mean", "std"))

    def forward(self, pixels: Tensor, condition: Tensor | None = None) -> list[Tensor]:
        levels: list[Tensor] = self.model(pixels)
        if getattr(self.model, "output_fmt", None) == "NHWC":
            levels = [level.permute(0, 3, 1, 2) for level in levels]
        if condition is None:
            return levels
        pooled = (F.interpolate(condition, level.shape[2:], mode="area") for level in levels)
        return [
            level + F.pad(added, (0, 0, 0, 0, 0, level.shape[1] - added.shape[1]))
            for level, added in zip(levels, pooled, strict=True)
        ]
