"""Row and column attention in the rectified frame (section 3.1), where windows line up."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..tensors import cell_centres, sample
from .perspective import centred, project

REACH = 1.7
"""The rectified grid ends this far from the middle, so that a far corner does not squeeze all the rest."""


def _grids(features: Tensor, rectified_from_photo: Tensor, size: Tensor) -> tuple[Tensor, Tensor]:
    """Where each rectified cell lies in the photo, and each of the photo's cells in the rectified grid, in 0..1."""
    cells = cell_centres(features)[None]
    rectified = project(rectified_from_photo, centred(cells, size))
    half_cell = size[0] / features.shape[3] / size.max()
    low = (rectified.amin(1, keepdim=True) - half_cell).clamp(min=-REACH)
    span = (rectified.amax(1, keepdim=True) + half_cell).clamp(max=REACH) - low
    in_photo = project(torch.linalg.inv_ex(rectified_from_photo).inverse, low + cells * span)
    there, back = (in_photo * size.max() / size + 1) / 2, (rectified - low) / span
    return there.unflatten(1, features.shape[2:]), back.unflatten(1, features.shape[2:])


class RowColumnAttention(nn.Module):
    def __init__(self, channels: int, key_reduction: int, value_reduction: int) -> None:
        super().__init__()
        self.widths = [channels // key_reduction, channels // key_reduction, channels // value_reduction]
        self.reduce, self.restore = nn.Conv2d(channels, sum(self.widths), 1), nn.Conv2d(2 * self.widths[2], channels, 1)
        nn.init.zeros_(self.restore.weight)

    def forward(self, features: Tensor, rectified_from_photo: Tensor, size: Tensor) -> Tensor:
        there, back = _grids(features, rectified_from_photo, size)
        # A 1 x 1 convolution commutes with resampling, so only its few channels are resampled.
        rows = sample(self.reduce(features), there).permute(0, 2, 3, 1)
        along_rows, along_columns = (
            F.scaled_dot_product_attention(*lines.contiguous().split(self.widths, -1))
            for lines in (rows, rows.transpose(1, 2))
        )
        attended = torch.cat([along_rows, along_columns.transpose(1, 2)], -1).permute(0, 3, 1, 2)
        return features + self.restore(sample(attended, back))
