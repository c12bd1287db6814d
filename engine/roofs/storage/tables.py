"""Turns roofs in the ground frame into features on the map."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ...arrays import Array
from ...formatting import counted, remarks
from ...frames import move_points, move_shapes, polygons_in
from ...io.elevation.source import Elevation
from ...io.raster.mosaic import Mosaic
from ...io.vector.table import Table, renamed
from ..measurement.heights import fit_roof, with_planes
from ..measurement.layers import measure_layers
from ..measurement.plan import move_steps
from ..types import Roof
from .schema import RESERVED, ROOF_LAYERS


def _table(layer: str, geometry: Array, **columns: Any) -> Table:
    """With all the layer's fields in their order, NULL unless given."""
    return Table(
        geometry,
        {
            name: np.array(columns[name], kind) if name in columns else np.ma.masked_all(len(geometry), kind)
            for name, kind in ROOF_LAYERS[layer][1].items()
        },
    )


def _joined(parts: list[Array], empty: Array) -> tuple[Array, Array]:
    """The roofs' parts in one array, and the roof that each belongs to."""
    return np.concatenate([empty, *parts]), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def roof_tables(
    roofs: Sequence[Roof], to_map: Affine, crs: CRS, first_id: int = 1, planes: Array | None = None
) -> dict[str, Table]:
    """The measured buildings, faces, edges and corners. `planes` are the faces', from `fit_roof`."""
    ids = first_id + np.arange(len(roofs))
    outlines = np.array([roof.outline for roof in roofs], object)
    faces, of_face = _joined([roof.faces for roof in roofs], np.empty(0, object))
    ends, of_edge = _joined([roof.graph.corners[roof.graph.edges] for roof in roofs], np.empty((0, 2, 2)))
    corners, of_corner = _joined([roof.graph.corners for roof in roofs], np.empty((0, 2)))
    tables = {
        "buildings": _table(
            "buildings",
            shapely.orient_polygons(move_shapes(to_map, outlines)),
            building_id=ids,
            confidence=np.round([roof.confidence for roof in roofs], 3),
            source=[roof.source for roof in roofs],
        ),
        "faces": _table("faces", shapely.orient_polygons(move_shapes(to_map, faces)), building_id=ids[of_face]),
        "edges": _table(
            "edges",
            shapely.linestrings(move_points(to_map, ends)),
            building_id=ids[of_edge],
            kind=np.where(_joined([roof.on_outline for roof in roofs], np.empty(0))[0], "outline", "inner"),
            confidence=_joined([roof.edge_confidence for roof in roofs], np.empty(0))[0].round(3),
        ),
        "corners": _table("corners", shapely.points(move_points(to_map, corners)), building_id=ids[of_corner]),
    }
    slopes = _joined([roof.slopes for roof in roofs], np.empty((0, 3)))[0]
    slopes[:, :2] = move_steps(to_map, slopes[:, :2])
    return measure_layers(tables if planes is None else with_planes(tables, crs, planes), crs, slopes=slopes)


class RoofTables:
    """Numbers buildings from 1, measures them, and gives each the attributes of its footprint.

    With `elevation` the roofs get pitches and heights, which also split and merge their faces if `may_redraw`.
    """

    def __init__(
        self, mosaic: Mosaic, attributes: dict[str, Array], elevation: Elevation | None = None, may_redraw: bool = True
    ) -> None:
        self.mosaic, self._attributes, self._count = mosaic, renamed(attributes, RESERVED), 0
        self._elevation, self._may_redraw, self._counts = elevation, may_redraw, Counter[str]()

    def remarks(self) -> list[str]:
        """What the elevation has given so far, in words."""
        faces, pitches = self._counts["faces"], self._counts["pitches"]
        at_ground = {"{} at ground level, so with a low confidence.": self._counts["at_ground"]}
        return [f"Pitch measured for {pitches:,} of {counted(faces, 'face')}.", *remarks(at_ground)] if faces else []

    def __call__(self, roofs: Sequence[Roof], coverage: shapely.Geometry | None) -> dict[str, Table]:
        to_map, planes = self.mosaic.map_from_ground, None
        if self._elevation and roofs:
            fits = [fit_roof(roof, self._elevation, to_map, self._may_redraw) for roof in roofs]
            at_ground = sum(new.confidence < old.confidence for old, (new, _) in zip(roofs, fits, strict=True))
            roofs, planes = [roof for roof, _ in fits], np.concatenate([each for _, each in fits])
            self._counts.update(faces=len(planes), pitches=int(np.isfinite(planes[:, 0]).sum()), at_ground=at_ground)
        tables = roof_tables(roofs, to_map, self.mosaic.crs, self._count + 1, planes)
        self._count += len(roofs)
        footprints = [roof.footprint for roof in roofs if roof.footprint is not None]
        tables["buildings"].columns |= {name: values[footprints] for name, values in self._attributes.items()}
        return tables | {"coverage": Table(move_shapes(to_map, polygons_in(coverage)))}
