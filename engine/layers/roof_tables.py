"""Turns roofs in the ground frame into features on the map."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np
import shapely

from ..arrays import Array
from ..frames import move_shapes, polygons_in
from ..imagery.mosaic import Mosaic
from ..roofs.roof import Roof
from .schema import RESERVED, ROOF_LAYERS, Table


def _renamed(columns: dict[str, Array]) -> dict[str, Array]:
    """Prefixes the names that clash with ours or each other. A GeoPackage's names ignore case."""
    taken, renamed = set(RESERVED), {}
    for name, values in columns.items():
        while name.lower() in taken:
            name = f"footprint_{name}"
        taken.add(name.lower())
        renamed[name] = values
    return renamed


class RoofTables:
    """Numbers buildings from 1, and gives each the attributes of its footprint."""

    def __init__(self, mosaic: Mosaic, attributes: dict[str, Array]) -> None:
        self.mosaic, self._attributes, self._ids = mosaic, _renamed(attributes), count(1)

    def _rows(self, roof: Roof) -> Iterator[tuple[str, tuple[object, ...]]]:
        number, to_map = next(self._ids), self.mosaic.map_from_ground
        outline = shapely.orient_polygons(move_shapes(to_map, roof.outline))
        # The ground frame is true at the scene's centre; measures are taken where the building stands.
        metres = self.mosaic.ruler.near(outline)
        square_metres = abs(metres.determinant)
        area = round(outline.area * square_metres, 2)
        yield "buildings", (outline, number, round(roof.confidence, 3), area, len(roof.faces), roof.source)
        for face in shapely.orient_polygons(move_shapes(to_map, roof.faces)):
            yield "faces", (face, number, round(face.area * square_metres, 2))
        graph = roof.graph.moved(to_map)
        lengths = shapely.length(graph.moved(metres).lines()).round(2)
        kinds = np.where(roof.on_outline, "outline", "inner").tolist()
        for line, *values in zip(
            graph.lines(), kinds, lengths, roof.edge_confidence.astype(float).round(3), strict=True
        ):
            yield "edges", (line, number, *values)
        for corner in shapely.points(graph.corners):
            yield "corners", (corner, number)

    def __call__(self, roofs: Sequence[Roof], coverage: shapely.Geometry | None) -> dict[str, Table]:
        rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in ROOF_LAYERS}
        for roof in roofs:
            for layer, row in self._rows(roof):
                rows[layer].append(row)
        rows["coverage"] = [(part,) for part in move_shapes(self.mosaic.map_from_ground, polygons_in(coverage))]
        tables = {name: Table.of_rows(fields, rows[name]) for name, (_, fields) in ROOF_LAYERS.items()}
        footprints = [roof.footprint for roof in roofs if roof.footprint is not None]
        tables["buildings"].columns |= {name: values[footprints] for name, values in self._attributes.items()}
        return tables
