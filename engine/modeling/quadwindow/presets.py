"""The sizes of a QuadWindow."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    backbone: str
    widths: tuple[int, int, int]
    """Channels of the feature pyramid at levels 4, 3 and 2."""
    tower_depth: int
    """3 x 3 convolutions between the pyramid and the first points."""
    key_reduction: int
    value_reduction: int
    """How many times fewer channels than the backbone has the attention's keys and values have."""
    hidden: int
    """Channels of the perspective subnetwork and of the refinement."""
    refinements: int
    perspective: bool = True
    """Without it, attention runs along the photo's own rows and columns."""


PRESETS = {
    "paper": Config(
        backbone="resnet50",
        widths=(256, 256, 32),
        tower_depth=3,
        key_reduction=32,
        value_reduction=16,
        hidden=256,
        refinements=1,
    ),
    "compact": Config(
        backbone="convnext_pico.d1_in1k",
        widths=(128, 96, 24),
        tower_depth=1,
        key_reduction=8,
        value_reduction=4,
        hidden=192,
        refinements=2,
    ),
}
