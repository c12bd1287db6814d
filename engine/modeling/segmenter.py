"""The segmenter's network: marks buildings, and the borders that tell attached ones apart."""

from dataclasses import dataclass

from torch import Tensor, nn
from torch.nn import functional as F

from .backbone import Backbone, TopDown


@dataclass(frozen=True)
class Config:
    backbone: str
    metres_per_pixel: float
    widths: tuple[int, ...]
    """Channels of the decoder at levels 4 to 1."""

    def __post_init__(self) -> None:
        if not 0.05 <= self.metres_per_pixel <= 5:
            raise ValueError("its resolution is not between 0.05 and 5 m a pixel")


PRESETS = {"compact": Config("convnext_pico.d1_in1k", 0.33, (128, 64, 48, 16))}


class SegmenterNetwork(nn.Module):
    def __init__(self, config: Config, pretrained: bool = False) -> None:
        super().__init__()
        self.config = config
        self.backbone = Backbone(config.backbone, False, pretrained, finest=1)
        top, *skips = self.backbone.channels[:0:-1]
        self.top_down = TopDown(top, skips, config.widths, [1] * len(skips))
        self.head = nn.Conv2d(config.widths[-1], 2 * 4, 1)
        nn.init.constant_(self.head.bias, -1.5)  # type: ignore[arg-type]

    def forward(self, images: Tensor) -> Tensor:
        """(batch, height, width, 3) RGB in 0..255 to (batch, 2, height, width) logits of building and border."""
        return self.decode(self.backbone(images))

    def decode(self, levels: list[Tensor]) -> Tensor:
        top, *skips = levels[:0:-1]
        return F.pixel_shuffle(self.head(self.top_down(top, skips)[-1]), 2).float()
