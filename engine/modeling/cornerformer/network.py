"""CornerFormer: the planar graph of one roof from one crop, in one pass."""

from typing import NamedTuple

from torch import Tensor, nn

from ..backbone import Backbone
from ..tensors import constant, exactly
from .aspect_field import AspectField
from .candidates import Candidates, propose_edges
from .corner_decoder import DIRECTIONS, CornerDecoder
from .corner_features import ProposalFeatures
from .direction_corners import Corners, propose_corners
from .edge_decoder import EdgeDecoder
from .encoder import Encoder
from .layers import cosine_encoding
from .pfem import Pfem
from .presets import Config

PROMPT_STRIDE = 4


class Features(NamedTuple):
    coarse: list[Tensor]
    fine: list[Tensor]
    maps: Tensor
    """(batch, 6, height / stride, width / stride) confidence logits."""
    size: Tensor
    """The crop's (width, height)."""
    aspects: Tensor | None
    """The aspect field's logits, if the network has one."""

    def of_crops(self, rows: list[int]) -> "Features":
        coarse, fine = ([level[rows] for level in levels] for levels in (self.coarse, self.fine))
        return Features(coarse, fine, self.maps[rows], self.size, None if self.aspects is None else self.aspects[rows])


class Edges(NamedTuple):
    candidates: Candidates
    boosted: Tensor
    """(batch, k) logits from the PFEM alone, for the boosting loss."""
    logits: Tensor
    """(batch, k) logits from the edge decoder."""


class CornerFormer(nn.Module):
    def __init__(self, config: Config, pretrained: bool = False) -> None:
        super().__init__()
        self.config = config
        self.backbone = Backbone(config.backbone, config.full_backbone, pretrained, config.query_level - 2)
        channels = self.backbone.channels
        # The mask prompt's embedding. Model files know it by this name.
        self.hint = nn.Conv2d(1, channels[2], 3, padding=1, bias=False)
        self.detail = nn.Embedding(3, channels[2])
        nn.init.normal_(self.detail.weight, std=0.1)
        self.encoder = Encoder(config, channels[3:])
        self.corner_decoder = CornerDecoder(config, channels)
        self.proposals = ProposalFeatures(config)
        self.position = nn.Linear(2 * config.width, config.width)
        self.pfem = Pfem(config)
        self.edge_decoder = EdgeDecoder(config)
        self.classify = nn.Linear(config.width, 1)
        self.aspect_field = AspectField(config) if config.aspect_field else None

    def look(self, images: Tensor, prompts: Tensor, details: Tensor) -> Features:
        """The dense half of the network.

        Args:
            images: (batch, height, width, 3) RGB in 0..255, with sides that are multiples of 32.
            prompts: (batch, height / 4, width / 4) rough masks in 0..1 of the building that is meant, or zeros.
            details: (batch,) 0 for the outline, 1 for main faces, 2 for fine ones.
        """
        levels = self.backbone(images, self.hint(prompts[:, None]) + self.detail(details)[:, :, None, None])
        coarse = self.encoder(levels[3:])
        fine, maps = self.corner_decoder(levels, coarse)
        aspects = self.aspect_field(fine) if self.aspect_field else None
        return Features(coarse, fine, maps, constant([images.shape[2], images.shape[1]], maps), aspects)

    def corners(self, features: Features) -> Corners:
        with exactly(features.maps):
            return propose_corners(features.maps[:, DIRECTIONS], self.config.stride, self.config.max_corners)

    def connect(self, features: Features, corners: Corners) -> Edges:
        """Scores the candidate edges between the given corners."""
        with exactly(features.maps):
            candidates = propose_edges(corners, features.maps, features.size, self.config)
        positions = candidates.ends / features.size
        encoding = self.position(cosine_encoding(positions, self.config.width).flatten(2))
        proposals = self.proposals(features.fine, corners.xy, candidates, features.size)
        if self.aspect_field and features.aspects is not None:
            proposals = proposals + self.aspect_field.across(features.aspects, candidates, features.size)
        boosted = self.pfem(proposals, encoding, candidates)
        decoded = self.edge_decoder(boosted, encoding, positions.mean(2), features.coarse, self.pfem.feed_forward)
        return Edges(candidates, self.classify(boosted)[..., 0].float(), self.classify(decoded)[..., 0].float())

    def forward(self, images: Tensor, prompts: Tensor, details: Tensor) -> tuple[Features, Corners, Edges]:
        features = self.look(images, prompts, details)
        corners = self.corners(features)
        return features, corners, self.connect(features, corners)
