"""Labelled roofs, from indexes of roof graphs and of building outlines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...engine.arrays import Image, Size
from ...engine.frames import move_shapes
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import crop_size, margin, turned_box, wall_angle
from .indexes import ROOFS, Row

MAX_TRACED_CORNERS = 12


@dataclass
class Example:
    image: Image
    metres_per_pixel: float
    graph: Graph
    outline: Polygon
    detail: Detail
    """How fine the labels go. With `OUTLINE`, nothing is known of the inside."""

    @cached_property
    def angle(self) -> float:
        return wall_angle(self.image, self.outline)

    @cached_property
    def outline_graph(self) -> Graph:
        return Graph.of_polygons(self.outline).without_straight_corners()

    def size(self) -> Size:
        _, sides = turned_box(self.outline, self.angle, self.metres_per_pixel)
        return crop_size(sides, self.metres_per_pixel, self.detail)


def _outlines(row: Row) -> Iterator[Example]:
    """A tile's whole buildings. Outlines traced from masks are kept only where they simplify to a few corners."""
    image, metres = row.image(), row.metres_per_pixel
    inner = shapely.box(2, 2, image.shape[1] - 2, image.shape[0] - 2)
    for outline in shapely.simplify(row.buildings(), 0.6 / metres):
        plain = isinstance(outline, Polygon) and shapely.get_num_coordinates(outline) <= MAX_TRACED_CORNERS + 1
        if plain and inner.contains(outline) and outline.area * metres**2 > 20:
            bounds = np.reshape(outline.bounds, (2, 2))
            span = np.ptp(bounds, axis=0).max()
            room = 0.25 * span + 2 * margin(span * metres) / metres
            (left, top), (right, bottom) = np.maximum(bounds + [[-room], [room]], 0).astype(int)
            local = move_shapes(Affine.translation(-left, -top), outline)
            yield Example(image[top:bottom, left:right], metres, Graph.of_polygons(local), local, Detail.OUTLINE)


def examples_of(rows: list[Row], detail: Detail) -> list[Example]:
    if not rows[0].has(ROOFS):
        return [example for row in rows for example in _outlines(row)]
    examples = []
    for row in rows:
        graph = row.graph().without_straight_corners()
        if len(faces := graph.faces()):
            examples.append(Example(row.image(), row.metres_per_pixel, graph, shapely.union_all(faces), detail))
    return examples
