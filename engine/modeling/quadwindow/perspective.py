"""The perspective subnetwork (section 3.1): the homography that would show the façade from the front.

It acts in the centred frame: the origin in the photo's middle, and half of its longer side as the unit.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..tensors import cell_centres, constant, exactly

BOUNDS = (0.6, 0.6, 0.42, 0.42)
"""Of the turn in radians, the shear and the two perspective terms. The last two add up to less than 1, so the
horizon stays outside the photo, and the determinant is always 1."""


def homography(surrogates: Tensor) -> Tensor:
    """(batch, 4) unbounded numbers as (batch, 3, 3) matrices. Zeros give the identity."""
    turn, shear, across, down = (surrogates.tanh() * constant(BOUNDS, surrogates)).unbind(1)
    cos, sin, zero = turn.cos(), turn.sin(), torch.zeros_like(turn)
    rows = cos, -sin, zero, sin + shear * cos, cos - shear * sin, zero, across, down, zero + 1
    return torch.stack(rows, 1).view(-1, 3, 3)


def project(matrices: Tensor, points: Tensor) -> Tensor:
    """Applies (batch, 3, 3) homographies to (batch or 1, n, 2) points. Those past the horizon land far away."""
    with exactly(points):
        moved = F.pad(points, (0, 1), value=1.0) @ matrices.mT
    return moved[..., :2] / moved[..., 2:].clamp(min=0.05)


def centred(positions: Tensor, size: Tensor) -> Tensor:
    """Positions in 0..1 across a photo of (width, height) `size`, in the centred frame."""
    return (2 * positions - 1) * size / size.max()


class Perspective(nn.Module):
    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.look = nn.Conv2d(channels, hidden // 4, 3, padding=1)
        # Convergence is a slope that changes across the photo, so the average below needs to know each cell's place.
        self.place = nn.Linear(2, hidden // 4, bias=False)
        self.mix, self.surrogates = nn.Conv2d(hidden // 4, hidden, 1), nn.Linear(hidden, len(BOUNDS))
        nn.init.zeros_(self.surrogates.weight)
        nn.init.zeros_(self.surrogates.bias)

    def forward(self, top: Tensor, size: Tensor) -> Tensor:
        places = self.place(3 * centred(cell_centres(top), size)).T.unflatten(1, top.shape[2:])
        # RoIAlign over the whole map is adaptive pooling. It is a product here, since Apple's GPUs refuse odd sizes.
        down, across = (F.adaptive_avg_pool1d(torch.eye(n, device="cpu"), 7).to(top) for n in top.shape[2:])
        pooled = down.T @ F.relu(self.look(top) + places) @ across
        return homography(self.surrogates(F.leaky_relu(self.mix(pooled).mean((2, 3)))).float())
