"""The edge decoder (section 3.5): candidates read the coarse features from their midpoints."""

from collections.abc import Sequence

from torch import Tensor, nn

from .layers import DeformableAttention
from .presets import Config


class EdgeDecoder(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.attention = nn.ModuleList(DeformableAttention(config) for _ in range(config.edge_layers))

    def forward(
        self, boosted: Tensor, encoding: Tensor, midpoints: Tensor, coarse: Sequence[Tensor], shared: nn.ModuleList
    ) -> Tensor:
        """Equation 9. `shared` are the PFEM's feed-forward networks, of which the last ones serve here again."""
        for index, attention in enumerate(self.attention, -len(self.attention)):
            boosted = shared[index](attention(boosted, encoding, midpoints, coarse))
        return boosted
