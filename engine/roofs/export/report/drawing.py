"""Lays out a dimensioned plan: in the pixels of a square page, with true north up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ....arrays import Array
from ....frames import as_complex, move_shapes, polygons_in, rings
from ...measurement.plan import map_axes

SIDE, MARGIN = 400, 34
LETTER, LINE = 6.6, 12.0
"""The width and height of a label's letter."""
LEAST_VIEW_M = 8


class Label(NamedTuple):
    text: str
    x: float
    y: float
    angle: float | None
    """Of a length, along its edge. Of a face's number, that of its downhill arrow, clockwise from north."""


@dataclass(frozen=True)
class View:
    page_from_map: Affine
    pixels_per_metre: float

    @classmethod
    def of(cls, shapes: Array, crs: CRS) -> "View":
        """The view that just holds the shapes, of which at least one must not be missing."""
        middle = np.reshape(shapely.total_bounds(shapes), (2, 2)).mean(0)
        x, y = map_axes(crs, middle[None])[0]
        ground_from_map = Affine(x.real, y.real, 0, -x.imag, -y.imag, 0) @ Affine.translation(*-middle)
        box = np.reshape(shapely.total_bounds(move_shapes(ground_from_map, shapes)), (2, 2))
        scale = (SIDE - 2 * MARGIN) / max(np.ptp(box, axis=0).max(), LEAST_VIEW_M)
        page_from_ground = Affine.translation(*(SIDE / 2 - box.mean(0) * scale)) @ Affine.scale(scale)
        return cls(page_from_ground @ ground_from_map, float(scale))

    def place(self, shapes: Array) -> Array:
        return np.asarray(move_shapes(self.page_from_map, shapes))

    def scale_bar(self, units_per_metre: float) -> tuple[float, float]:
        """A round length, and its pixels: up to a quarter of the page."""
        most = SIDE / 4 / self.pixels_per_metre * units_per_metre
        length = max(each for step in (1, 2, 5) if (each := step * 10 ** np.floor(np.log10(most))) <= most)
        return float(length), round(length / units_per_metre * self.pixels_per_metre, 1)


def path_of(shapes: Array | shapely.Geometry) -> str:
    """Polygons or lines as the `d` of an SVG path."""
    parts = shapely.get_parts(shapes)
    lines = [*rings(polygons_in(parts)), *map(shapely.get_coordinates, parts[shapely.get_dimensions(parts) == 1])]
    return "".join("M" + " ".join(f"{value:.1f}" for value in line.ravel()) for line in lines if len(line))


class Labels:
    """Places labels one by one, and leaves out those that would cover an earlier one."""

    def __init__(self) -> None:
        self._taken: list[shapely.Geometry] = []

    def _fits(self, middle: complex, along: complex, letters: float, lines: float = 1) -> bool:
        half = complex(letters * LETTER, lines * LINE) / 2
        corners = middle + along * np.array([half, -half.conjugate(), -half, half.conjugate()])
        box = shapely.Polygon(np.c_[corners.real, corners.imag])
        if is_free := not shapely.intersects(box, self._taken).any():
            self._taken.append(box)
        return is_free

    def of_faces(self, faces: Array, names: list[str], aspects: Array) -> list[Label]:
        """Where each face has the most room, largest first."""
        labels = []
        for at in np.argsort(-np.nan_to_num(shapely.area(faces))):
            if shapely.area(faces[at]) > 0:
                middle = faces[at].centroid
                if not faces[at].contains(middle.buffer(LINE, 2)):
                    middle = shapely.get_point(shapely.maximum_inscribed_circle(faces[at], 1), 0)
                if self._fits(complex(middle.x, middle.y), 1, 3, 1.7):
                    aspect = None if np.isnan(aspects[at]) else float(aspects[at])
                    labels.append(Label(names[at], round(middle.x, 1), round(middle.y, 1), aspect))
        return labels

    def of_edges(self, edges: Array, text_of: Callable[[int], str], outline: shapely.Geometry) -> list[Label]:
        """Beside each edge that is long enough for its text, outside the roof if it can be, longest first."""
        labels = []
        for at in np.argsort(-np.nan_to_num(shapely.length(edges))):
            if not shapely.length(edges[at]) >= 0.8 * LETTER * len(text := text_of(at)):
                continue
            start, end = sorted(as_complex(shapely.get_coordinates(edges[at])[[0, -1]]), key=lambda point: point.real)
            along = np.exp(1j * np.angle(end - start))
            places = [
                start + (end - start) * share + side * along * LINE * 0.65
                for share in (0.5, 0.33, 0.67)
                for side in (-1j, 1j)
            ]
            places.sort(key=lambda place: shapely.contains_xy(outline, place.real, place.imag))
            if (place := next((each for each in places if self._fits(each, along, len(text))), None)) is not None:
                labels.append(Label(text, round(place.real, 1), round(place.imag, 1), round(np.angle(along, True), 1)))
        return labels
