"""The network as it was at the start, whose answers stand in where there are no labels."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn


class Teacher:
    def __init__(self, network: nn.Module) -> None:
        self._network = deepcopy(network).eval()

    def __getstate__(self) -> dict[str, Any]:
        """A process that draws batches needs no network."""
        return {}

    @torch.no_grad()
    def __call__(self, images: Tensor, *more: Tensor) -> Any:
        return self._network.to(images.device)(images, *more)
