"""Turns roofs in the ground frame into features on the map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...frames import move_points, move_shapes, polygons_in
from ...io.raster.mosaic import Mosaic
from ...io.vector.table import Table, renamed
from ..types import Roof
from .schema import RESERVED, ROOF_LAYERS


def _table(layer: str, geometry: Array, *columns: Any) -> Table:
    """The layer's first fields have these columns, and the others are NULL."""
    fields = ROOF_LAYERS[layer][1].items()
    table = Table(geometry, {name: np.ma.masked_all(len(geometry), kind) for name, kind in fields})
    table.columns |= {name: np.array(column, kind) for (name, kind), column in zip(fields, columns, strict=False)}
    return table


def _joined(parts: list[Array], empty: Array) -> tuple[Array, Array]:
    """The roofs' parts in one array, and the roof that each belongs to."""
    return np.concatenate([empty, *parts]), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


class RoofTables:
    """Numbers buildings from 1, and gives each the attributes of its footprint."""

    def __init__(self, mosaic: Mosaic, attributes: dict[str, Array]) -> None:
        self.mosaic, self._attributes, self._count = mosaic, renamed(attributes, RESERVED), 0

    def __call__(self, roofs: Sequence[Roof], coverage: shapely.Geometry | None) -> dict[str, Table]:
        to_map, ids = self.mosaic.map_from_ground, self._count + 1 + np.arange(len(roofs))
        self._count += len(roofs)
        outlines = shapely.orient_polygons(move_shapes(to_map, np.array([roof.outline for roof in roofs], object)))
        faces, of_face = _joined([roof.faces for roof in roofs], np.empty(0, object))
        ends, of_edge = _joined([roof.graph.corners[roof.graph.edges] for roof in roofs], np.empty((0, 2, 2)))
        corners, of_corner = _joined([roof.graph.corners for roof in roofs], np.empty((0, 2)))
        faces, ends = shapely.orient_polygons(move_shapes(to_map, faces)), move_points(to_map, ends)
        # The ground frame is true at the scene's centre; measures are taken where the building stands.
        metres = self.mosaic.ruler.scales(shapely.bounds(outlines).reshape(-1, 2, 2).mean(1))
        square_metres = abs(np.linalg.det(metres))
        lengths = np.linalg.norm(metres[of_edge] @ (ends[:, 1] - ends[:, 0])[..., None], axis=(1, 2))
        tables = {
            "buildings": _table(
                "buildings",
                outlines,
                ids,
                np.round([roof.confidence for roof in roofs], 3),
                (shapely.area(outlines) * square_metres).round(2),
                [len(roof.faces) for roof in roofs],
                [roof.source for roof in roofs],
            ),
            "faces": _table("faces", faces, ids[of_face], (shapely.area(faces) * square_metres[of_face]).round(2)),
            "edges": _table(
                "edges",
                shapely.linestrings(ends),
                ids[of_edge],
                np.where(_joined([roof.on_outline for roof in roofs], np.empty(0))[0], "outline", "inner"),
                lengths.round(2),
                _joined([roof.edge_confidence for roof in roofs], np.empty(0))[0].round(3),
            ),
            "corners": _table("corners", shapely.points(move_points(to_map, corners)), ids[of_corner]),
            "coverage": _table("coverage", move_shapes(to_map, polygons_in(coverage))),
        }
        footprints = [roof.footprint for roof in roofs if roof.footprint is not None]
        tables["buildings"].columns |= {name: values[footprints] for name, values in self._attributes.items()}
        return tables
