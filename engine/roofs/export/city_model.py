"""Each building as a closed solid, from the planes of its faces."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...errors import InputError
from ...frames import polygons_in
from ..measurement.columns import ELEVATION, USER, numbers
from ..measurement.plan import centres
from ..measurement.planes import face_planes
from ..storage.reading import rows_by_building
from .projection import true_to_scale
from .selection import Roofs
from .solids import Surface, closed_solid

ASSUMED, ASSUMED_EAVE_M = "assumed", 3.0


@dataclass(frozen=True)
class Model:
    building: dict[str, Any]
    """Its fields."""
    origin: tuple[int, int, int]
    """In millimetres on the map, at the level of the ground. The surfaces' vertices start from here."""
    surfaces: list[Surface]
    """A surface's `face` is a row of the layer `faces`."""
    is_block: bool
    """No face has a known plane, so the top is flat at the height of the eaves."""
    height_source: str


def _ground_elevations(roofs: Roofs) -> Array:
    """A building with none stands as high as the nearest that has one, or else at zero."""
    levels, outlines = numbers(roofs.buildings, "ground_elevation_m"), roofs.buildings.geometry
    known, unknown = np.flatnonzero(np.isfinite(levels)), np.flatnonzero(np.isnan(levels))
    lacking, nearest = shapely.STRtree(outlines[known]).query_nearest(outlines[unknown])
    levels[unknown[lacking]] = levels[known[nearest]]
    return np.nan_to_num(levels)


def check_has_pitch(roofs: Roofs) -> None:
    if len(pitches := numbers(roofs.layers["faces"], "pitch")) and np.isnan(pitches).all():
        raise InputError(
            "No face has a pitch, so there is no 3D model. Type one, as with --pitch 35, or measure the roofs "
            "with --elevation."
        )


class CityModel:
    """The measured roofs in metres, as `roofs`. Iterating builds each building that has an outline."""

    def __init__(self, roofs: Roofs) -> None:
        self.roofs = true_to_scale(roofs, in_metres=True)
        self._planes = face_planes(self.roofs.layers, self.roofs.crs, ASSUMED_EAVE_M)
        self._counts = Counter[str]()

    def __iter__(self) -> Iterator[Model]:
        buildings, faces, edges = (self.roofs.layers[name] for name in ("buildings", "faces", "edges"))
        face_rows, edge_rows = rows_by_building(faces), rows_by_building(edges)
        is_crease = np.isin(edges.columns["role"].astype(str), ["ridge", "hip", "valley"])
        origins = np.nan_to_num(np.c_[centres(buildings.geometry).round(), _ground_elevations(self.roofs)])
        for at, (x, y, z) in enumerate(origins.tolist()):
            building = buildings.row(at)
            rows, lines = (np.array(each[building["building_id"]], int) for each in (face_rows, edge_rows))
            shapes = [building.pop("geometry"), *faces.geometry[rows], *edges.geometry[lines[is_crease[lines]]]]
            shapes = shapely.transform(shapes, lambda points: (points - (x, y)) * 1000)  # noqa: B023
            if model := self._model(building, (round(x * 1000), round(y * 1000), round(z * 1000)), rows, shapes):
                self._counts.update([model.height_source, "block" * model.is_block])
                yield model
            else:
                self._counts["shapeless"] += 1

    def _model(
        self, building: dict[str, Any], origin: tuple[int, int, int], rows: Array, shapes: Array
    ) -> Model | None:
        """`shapes` are the outline, the faces in `rows` and the creases, in millimetres from the origin."""
        areas, creases = np.split(shapes, [1 + len(rows)])
        areas = shapely.set_precision(shapely.make_valid(areas, method="structure", keep_collapsed=False), 1)
        if not (outline := max(polygons_in(areas[0]), key=shapely.area, default=None)):
            return None
        levels = self._planes.heights(rows, np.divide(origin[:2], 1000))
        planes = np.c_[self._planes.gradients[rows], levels * 1000]
        eaves = 1000 * (building["eave_height_m"] or ASSUMED_EAVE_M)
        surfaces = closed_solid(outline, areas[1:], planes, shapely.GeometryCollection(list(creases)), eaves)
        surfaces = [each if each.face is None else each._replace(face=rows[each.face]) for each in surfaces]
        is_measured = np.isfinite(self.roofs.layers["faces"].columns["height_m"][rows]).any()
        source = ELEVATION if is_measured else USER if building["eave_height_m"] else ASSUMED
        return Model(building, origin, surfaces, not np.isfinite(planes).all(1).any(), source)

    def remarks(self) -> dict[str, int]:
        """What to tell the user after iterating, as for `formatting.remarks`."""
        return {
            f"{{}} with no known height, so with eaves at an assumed {ASSUMED_EAVE_M:g} m.": self._counts[ASSUMED],
            "{} with no known roof plane, so with a flat top.": self._counts["block"],
            "Left out {} with no outline.": self._counts["shapeless"],
        }
