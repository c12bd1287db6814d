"""The segmenter's losses: cross-entropy and dice, for buildings and for borders."""

from torch import Tensor
from torch.nn import functional as F

PIXELS = (0, 2, 3)


def cross_entropy(logits: Tensor, targets: Tensor, known: Tensor) -> Tensor:
    """Summed over the pixels of (batch, 2, height, width) maps, as far as each is known."""
    return F.binary_cross_entropy_with_logits(logits, targets, known, reduction="none").sum(PIXELS)


def dice(chances: Tensor, targets: Tensor) -> Tensor:
    return 1 - (2 * (chances * targets).sum(PIXELS) + 1) / ((chances + targets).sum(PIXELS) + 1)


def segmenter_losses(mean_entropies: Tensor, dices: Tensor) -> dict[str, Tensor]:
    return {"building": 2 * mean_entropies[0] + dices[0], "border": 2 * mean_entropies[1] + 0.7 * dices[1]}
