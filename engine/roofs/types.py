"""What the stages of the roof pipeline hand to one another."""

from dataclasses import dataclass
from typing import Protocol

import shapely
from affine import Affine
from shapely import Polygon

from ..arrays import Array, Image, Size
from .graph import Graph


@dataclass(frozen=True)
class Detection:
    """A building that is known to exist, with its rough outline in the ground frame."""

    prompt: Polygon
    confidence: float = 1.0
    footprint: int | None = None
    """Its row among the user's footprints."""


class ImageSource(Protocol):
    """Imagery in the ground frame."""

    extent: shapely.Geometry
    metres_per_pixel: float

    @property
    def ground_from_earth(self) -> Affine: ...

    def read(self, ground_from_out: Affine, size: Size) -> tuple[Image, Array]: ...


@dataclass(frozen=True)
class RoofCandidate:
    """A roof by itself, before it is fitted in among its neighbours."""

    faces: Array
    confidence: float
    lines: Array
    line_scores: Array
    """The edges as they were predicted, and their probabilities. Both are empty for a fallback."""
    slopes: Array | None = None
    """As a roof's."""


@dataclass(frozen=True)
class Roof:
    """In the ground frame."""

    outline: Polygon
    faces: Array
    graph: Graph
    on_outline: Array
    edge_confidence: Array
    confidence: float
    source: str
    footprint: int | None
    slopes: Array
    """(faces, 3) what the imagery says of each face: the mean downhill direction as x and y, whose length from 0 to 1
    is its certainty, and the probability that the face is flat. NaN where the model has no aspect field."""

    def candidate(self) -> RoofCandidate:
        """For fitting the roof in anew."""
        read = slice(None if self.source == "graph" else 0)
        return RoofCandidate(
            self.faces, self.confidence, self.graph.lines()[read], self.edge_confidence[read], self.slopes
        )
