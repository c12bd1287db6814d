"""The corner decoder (section 3.2): from coarse features to fine ones and the confidence maps."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from ..backbone import TopDown
from ..tensors import cell_centres
from .layers import DeformableAttention, FeedForward, as_map, cosine_encoding, tokens
from .presets import Config

DIRECTIONS, LINE, ROOF = slice(0, 4), slice(4, 5), slice(5, 6)
"""Channels of the confidence maps: corners by direction, line segments, and the inside of the roof that is meant."""


class CornerDecoder(nn.Module):
    def __init__(self, config: Config, channels: Sequence[int]) -> None:
        super().__init__()
        self.width = config.width
        self.fine_levels = [config.query_level - step for step in range(3)]
        self.attention, self.feed_forward = DeformableAttention(config), FeedForward(config)
        skips = [channels[level] for level in self.fine_levels]
        self.top_down = TopDown(config.width, skips, config.fine_widths, config.fine_depths)
        self.maps = nn.Conv2d(config.fine_widths[-1], ROOF.stop, 1)
        self.maps.bias = nn.Parameter(self.maps.weight.new_tensor([-4, -4, -4, -4, -2, 0]))

    def forward(self, backbone: Sequence[Tensor], coarse: Sequence[Tensor]) -> tuple[list[Tensor], Tensor]:
        """Returns the three fine feature maps, coarse to fine, and the confidence logits on the finest grid."""
        skips = [backbone[level] for level in self.fine_levels]
        centres = cell_centres(skips[0])
        queries = sum(tokens(F.interpolate(level, skips[0].shape[2:])) for level in coarse)
        decoded = self.attention(queries, cosine_encoding(centres, self.width), centres[None], coarse)
        fine = self.top_down(as_map(self.feed_forward(decoded), skips[0]), skips)
        return fine, self.maps(fine[-1]).float().contiguous()
