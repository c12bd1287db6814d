"""Tensor operations that the networks share."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


def exactly(beside: Tensor) -> torch.autocast:
    """Suspends reduced precision for arithmetic on pixel coordinates, which bf16 would round to 2 px."""
    return torch.autocast(beside.device.type, enabled=False)


def constant(values: Any, beside: Tensor) -> Tensor:
    """Numbers on another tensor's device. Unlike `new_tensor`, this does not wait for a GPU's queue."""
    return torch.tensor(values, dtype=torch.float32, device="cpu").to(beside.device, non_blocking=beside.is_cuda)


def take(values: Tensor, index: Tensor) -> Tensor:
    """Picks (batch, k) rows from (batch, n, ...)."""
    return values[torch.arange(len(values), device=values.device)[:, None], index]


def sample(features: Tensor, positions: Tensor) -> Tensor:
    """Bilinear samples of (batch, channels, h, w) at (batch, m, n, 2) positions in 0..1, as (batch, channels, m, n)."""
    return F.grid_sample(features.float(), positions.float() * 2 - 1, align_corners=False)


def cell_centres(features: Tensor) -> Tensor:
    """The (h * w, 2) positions in 0..1 of a feature map's cells, row by row."""
    y, x = ((torch.arange(n, device=features.device) + 0.5) / n for n in features.shape[2:])
    return torch.cartesian_prod(y, x).flip(1)
