"""A copy of a network that predicts faster, and can no longer be trained."""

from copy import deepcopy
from typing import TypeVar

import torch
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .convnext import Block

Network = TypeVar("Network", bound=nn.Module)


def for_inference(network: Network, precision: torch.dtype) -> Network:
    """Folds batch norms into their convolutions, and casts once the weights that autocast would cast in every pass."""
    network = deepcopy(network).eval()
    for module in network.modules():
        if isinstance(module, nn.Sequential) and [type(each) for each in module][:2] == [nn.Conv2d, nn.BatchNorm2d]:
            module[0], module[1] = fuse_conv_bn_eval(module[0], module[1]), nn.Identity()  # type: ignore[type-var, arg-type]
        elif isinstance(module, nn.Conv2d | nn.Linear):
            module.to(precision)
        elif isinstance(module, Block):
            module.gain.data = module.gain.data.to(precision)
    return network
