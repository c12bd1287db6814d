"""The RepPoints head: each cell proposes nine points, the first four being its window's corners, and the
features at those points refine them."""

import torch
from torch import Tensor, nn

from ..backbone import conv_block
from ..tensors import cell_centres, constant, sample, take

STRIDE = 8
START = ((-1, -1), (-1, 1), (1, 1), (1, -1), (0, 0), (-1, 0), (0, 1), (1, 0), (0, -1))
"""The points of an untrained head. The corners run counterclockwise on the screen, from the top left."""
TYPICAL_PX = 20
LATTICE = (-0.25, -0.1, 0.0, 0.1, 0.5, 0.9, 1.0, 1.1, 1.25)
"""Where the fine features are read across a quadrangle, whose sides are at 0 and 1."""


def axes(points: Tensor) -> Tensor:
    """The mean vectors across and down (..., n, 2) point sets' quadrangles, as (..., 2, 2)."""
    top_left, bottom_left, bottom_right, top_right = points[..., :4, :].unbind(-2)
    falling, rising = bottom_right - top_left, top_right - bottom_left
    return torch.stack([falling + rising, falling - rising], -2) / 2


def shifted(points: Tensor, shares: Tensor) -> Tensor:
    """Moves points by shares of their quadrangle's own axes, which mean the same under any perspective."""
    return points + (shares[..., None] * axes(points)[..., None, :, :]).sum(-2)


class FirstPoints(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.tower = nn.Sequential(*(conv_block(width, width) for _ in range(depth)))
        self.centre, self.shape = nn.Conv2d(width, 1, 1), nn.Linear(width, 2 + 2 * len(START))
        nn.init.constant_(self.centre.bias, -3)  # type: ignore[arg-type]
        nn.init.normal_(self.shape.weight, std=0.002)
        nn.init.zeros_(self.shape.bias)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The tower's features, and (batch, 1, h, w) logits of a window's centre."""
        tower = self.tower(features)
        return tower, self.centre(tower).float()

    def at(self, tower: Tensor, cells: Tensor, size: Tensor) -> Tensor:
        """The (batch, k, 9, 2) points, in pixels, that (batch, k) cells propose."""
        shape = self.shape(take(tower.permute(0, 2, 3, 1).flatten(1, 2), cells)).float().unflatten(-1, (-1, 2))
        half = TYPICAL_PX * shape[:, :, :1].clamp(-3, 3.5).exp()
        centres = (cell_centres(tower) * size)[cells][:, :, None]
        return centres + half * constant(START, half) + half.prod(-1, keepdim=True).sqrt() * 0.5 * shape[:, :, 1:]


class Refinement(nn.Module):
    """RepPoints' deformable convolution, computed only for the cells that matter."""

    def __init__(self, width: int, fine_width: int, hidden: int) -> None:
        super().__init__()
        self.from_points = nn.Linear(len(START) * width, hidden)
        self.from_lattice, self.from_shape = nn.Linear(len(LATTICE) ** 2 * fine_width, hidden), nn.Linear(10, hidden)
        self.mix = nn.Sequential(nn.LayerNorm(hidden), nn.GELU(), nn.Linear(hidden, hidden), nn.GELU())
        self.shifts = nn.Linear(hidden, 2 * len(START))
        nn.init.zeros_(self.shifts.weight)
        nn.init.zeros_(self.shifts.bias)
        down, across = torch.cartesian_prod(torch.tensor(LATTICE), torch.tensor(LATTICE)).T
        blend = [(1 - across) * (1 - down), (1 - across) * down, across * down, across * (1 - down)]
        self.register_buffer("blend", torch.stack(blend, 1)[..., None], persistent=False)

    def forward(self, points: Tensor, tower: Tensor, fine: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
        """Better points, and the features that moved them."""
        # As in RepPoints, the free points learn where to look; the corners answer to their own losses.
        corners = points[:, :, :4].detach()
        looking = torch.cat([corners, torch.lerp(points[:, :, 4:].detach(), points[:, :, 4:], 0.1)], 2)
        lattice = (self.get_buffer("blend") * corners[:, :, None]).sum(3)
        lengths = axes(corners).norm(dim=-1).clamp(min=1)
        outline = (corners - corners.mean(2, keepdim=True)) / lengths.amax(-1)[..., None, None]
        features = self.mix(
            self.from_points(sample(tower, looking / size).transpose(1, 2).flatten(2))
            + self.from_lattice(sample(fine, lattice / size).transpose(1, 2).flatten(2))
            + self.from_shape(torch.cat([2 * outline.flatten(2), lengths.log() - 3.5], -1))
        )
        shares = 0.1 * self.shifts(features).float().unflatten(-1, (-1, 2))
        return shifted(torch.cat([corners, looking[:, :, 4:]], 2), shares), features
