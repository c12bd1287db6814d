"""Labelled roofs and bare ground, from indexes of roof graphs and of building outlines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ...engine.arrays import Array, Image, Size
from ...engine.frames import move_shapes
from ...engine.roofs.detail import Detail
from ...engine.roofs.graph import Graph
from ...engine.roofs.reconstruction.crops import crop_size, margin, turned_box, wall_angle
from .aspects import downhill_labels
from .indexes import ROOFS, Row

MAX_TRACED_CORNERS = 12
MAIN_FACE_M2, MOST_MAIN_FACES = 6.0, 10
BARE_PER_TILE = 3


@dataclass
class Example:
    image: Image
    metres_per_pixel: float
    graph: Graph
    outline: Polygon
    detail: Detail
    """How fine the labels go. With `OUTLINE`, nothing is known of the inside."""
    is_building: bool = True
    """Otherwise the outline lies on bare ground, as a false detection or an outdated footprint does."""

    @cached_property
    def angle(self) -> float:
        return wall_angle(self.image, self.outline)

    @cached_property
    def outline_graph(self) -> Graph:
        return Graph.of_polygons(self.outline).without_straight_corners()

    @cached_property
    def faces(self) -> Array:
        return np.empty(0, object) if self.detail is Detail.OUTLINE else self.graph.faces()

    @cached_property
    def downhill(self) -> Array:
        """For each face, as `downhill_labels` gives it."""
        return downhill_labels(self.faces, self.detail is Detail.MAIN) if len(self.faces) else np.empty(0, complex)

    @cached_property
    def main_faces_only(self) -> "Example | None":
        """A finely labelled roof with each small face merged into a neighbour, if a plain roof is left."""
        faces = sorted(self.faces, key=shapely.area, reverse=True)
        while len(faces) > 1 and faces[-1].area * self.metres_per_pixel**2 < MAIN_FACE_M2:
            small = faces.pop()
            if (shared := shapely.length(shapely.intersection(small, faces))).any():
                faces[shared.argmax()] |= small
            faces.sort(key=shapely.area, reverse=True)
        if len(faces) > MOST_MAIN_FACES:
            return None
        graph = Graph.of_polygons(faces).without_straight_corners()
        plain = replace(self, graph=graph, outline=shapely.union_all(faces), detail=Detail.MAIN)
        if not len(plain.faces):
            return None
        plain.downhill = downhill_labels(plain.faces, all_pitched=False)
        return plain

    def size(self) -> Size:
        _, sides = turned_box(self.outline, self.angle, self.metres_per_pixel)
        return crop_size(sides, self.metres_per_pixel, self.detail)


def _cut_out(image: Image, metres: float, outline: Polygon, is_building: bool) -> Example:
    bounds = np.reshape(outline.bounds, (2, 2))
    span = np.ptp(bounds, axis=0).max()
    room = 0.25 * span + 2 * margin(span * metres) / metres
    (left, top), (right, bottom) = np.maximum(bounds + [[-room], [room]], 0).astype(int)
    local = move_shapes(Affine.translation(-left, -top), outline)
    return Example(image[top:bottom, left:right], metres, Graph.of_polygons(local), local, Detail.OUTLINE, is_building)


def _outlines(row: Row) -> Iterator[Example]:
    """A tile's whole buildings, and some of their outlines moved onto the bare ground nearby.

    Outlines traced from masks are kept only where they simplify to a few corners.
    """
    image, metres, buildings = row.image(), row.metres_per_pixel, row.buildings()
    inner, rng = shapely.box(2, 2, image.shape[1] - 2, image.shape[0] - 2), np.random.default_rng(row.line)
    outlines = [
        outline
        for outline in shapely.simplify(buildings, 0.6 / metres)
        if isinstance(outline, Polygon) and shapely.get_num_coordinates(outline) <= MAX_TRACED_CORNERS + 1
        if inner.contains(outline) and outline.area * metres**2 > 12
    ]
    yield from (_cut_out(image, metres, outline, True) for outline in outlines)
    moved = [
        move_shapes(Affine.translation(*rng.normal(0, 1.5 * outline.area**0.5, 2)), outline)
        for outline in rng.choice(np.array(outlines, object), 10 * bool(outlines))
    ]
    bare = [each for each in moved if inner.contains(each) and not shapely.intersects(each, buildings).any()]
    yield from (_cut_out(image, metres, outline, False) for outline in bare[:BARE_PER_TILE])


def examples_of(rows: list[Row], detail: Detail) -> list[Example]:
    if not rows[0].has(ROOFS):
        return [example for row in rows for example in _outlines(row)]
    examples = []
    for row in rows:
        graph = row.graph().without_straight_corners()
        if len(faces := graph.faces()):
            examples.append(Example(row.image(), row.metres_per_pixel, graph, shapely.union_all(faces), detail))
    return examples
