"""The sizes of a CornerFormer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    backbone: str
    full_backbone: bool
    width: int
    """Channels of every transformer layer."""
    hidden: int
    """Channels inside a feed-forward network."""
    heads: int
    points: int
    """Places that deformable attention samples, for each head and level."""
    encoder_layers: int
    query_level: int
    """The level whose cells are the corner decoder's queries, and the coarsest of the three fine levels."""
    fine_widths: tuple[int, int, int]
    fine_depths: tuple[int, int, int]
    pfem_layers: int
    edge_layers: int
    max_corners: int
    max_pairs: int
    pairs_per_corner: int
    """Candidate edges that reach attention, for each corner, up to `max_pairs`."""
    aspect_field: bool = False

    @property
    def stride(self) -> int:
        """Crop pixels for each cell of the confidence maps."""
        return int(2 ** (self.query_level - 2))


PRESETS = {
    "paper": Config(
        backbone="resnet50",
        full_backbone=True,
        width=256,
        hidden=2048,
        heads=8,
        points=4,
        encoder_layers=6,
        query_level=2,
        fine_widths=(128, 128, 128),
        fine_depths=(2, 2, 1),
        pfem_layers=6,
        edge_layers=6,
        max_corners=150,
        max_pairs=800,
        pairs_per_corner=75,
    ),
    "compact": Config(
        backbone="convnext_pico.d1_in1k",
        full_backbone=False,
        width=128,
        hidden=256,
        heads=4,
        points=2,
        encoder_layers=1,
        query_level=3,
        fine_widths=(96, 64, 24),
        fine_depths=(1, 2, 1),
        pfem_layers=4,
        edge_layers=2,
        max_corners=256,
        max_pairs=640,
        pairs_per_corner=3,
        aspect_field=True,
    ),
}
