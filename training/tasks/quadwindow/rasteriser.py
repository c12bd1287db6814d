"""Draws quadrangles so that gradients reach their corners (section 3.3)."""

from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

SIDE = 32


def with_torch(quads: Tensor, side: int) -> Tensor:
    """A pixel's share inside an edge is linear in its distance, and its coverage is the product of four shares."""
    start = quads * side
    x, y = F.normalize(start.roll(-1, 1) - start, dim=-1, eps=1e-3).unbind(-1)
    centres = torch.arange(side, device=quads.device) + 0.5
    by_column, by_row = y[..., None] * (centres - start[..., :1]) + 0.5, x[..., None] * (start[..., 1:] - centres)
    left, bottom, right, top = (by_column[:, :, None] + by_row[..., None]).clamp(0, 1).unbind(1)
    return left * bottom * right * top


@cache
def _context(device: torch.device) -> Any:
    import nvdiffrast.torch

    return nvdiffrast.torch.RasterizeCudaContext(device)


def with_nvdiffrast(quads: Tensor, side: int) -> Tensor:
    """Two triangles a quadrangle. Its gradients come from antialiasing their outline."""
    import nvdiffrast.torch

    vertices = torch.cat([2 * quads - 1, torch.zeros_like(quads[..., :1]), torch.ones_like(quads[..., :1])], -1)
    triangles = torch.tensor([[0, 1, 2], [0, 2, 3]], dtype=torch.int32, device=quads.device)
    raster, _ = nvdiffrast.torch.rasterize(_context(quads.device), vertices, triangles, (side, side))
    return nvdiffrast.torch.antialias((raster[..., 3:] > 0).float(), raster, vertices, triangles)[..., 0]


def rasterise(quads: Tensor, side: int = SIDE) -> Tensor:
    """The (n, side, side) coverage by (n, 4, 2) convex quadrangles in 0..1, counterclockwise on the screen."""
    return (with_nvdiffrast if quads.is_cuda and find_spec("nvdiffrast") else with_torch)(quads, side)
