"""Stored roofs while they are being changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from ...arrays import Array
from ...errors import InputError
from ...frames import as_complex, as_points, move_points, move_shapes
from ...io.raster.geodesy import Ruler
from ..measurement.columns import Layers
from ..measurement.layers import has_corrections
from .faces import SNAP_M, outline_of, valid

DRAWN = {"review": "edited", "source": "drawn", "confidence": 1.0}
"""The fields of a building that a person drew."""


@dataclass(eq=False)
class Building:
    faces: Array
    parents: list[int]
    """The rows of the stored buildings that it continues, the main one first."""
    values: dict[str, Any] = field(default_factory=dict)
    """Those of its fields that it does not take from its main parent."""
    is_changed: bool = True
    is_reviewed: bool = False
    donors: list[int] = field(default_factory=list)
    """Further rows whose faces, edges and corners it may continue."""

    @property
    def outline(self) -> Any:
        return outline_of(self.faces)

    def reshape(self, faces: Array) -> None:
        self.faces, self.is_changed = faces, True

    def correct(self, faces: Array) -> None:
        """A person's own change, unlike what follows from it for a neighbour."""
        self.reshape(faces)
        self.values = self.values | {"review": "edited"}


class Draft:
    """Works in a ground frame, in metres.

    Attributes:
        layers: the stored features, on the map.
        owners: for each feature of each layer, the row of its building, or -1.
        ground: the stored shapes. A change moves them along, so that each is matched with what became of it.
        buildings: as they are to be. A stored one that `is_loaded` and no longer among their parents is deleted.
        ids: the `building_id` that each stored building is to have.
        stored_points: for each stored vertex in the ground frame, its place on the map, both as complex numbers.
        moved: the rows of the buildings that were moved or turned as a whole.
        evidence: a roof that the model has just read, on the map, whose aspects and heights the new faces take.
        remarks: what the user should be told.
    """

    def __init__(self, layers: Layers, owners: dict[str, Array], crs: CRS, place: shapely.Geometry) -> None:
        self.layers, self.owners, self.crs = layers, owners, crs
        self.ground_from_map = Ruler(crs).ground_from_map(*place.centroid.coords[0])
        self.ground = {name: self.on_ground(table.geometry) for name, table in layers.items()}
        self.buildings: list[Building] = []
        self.is_loaded = np.zeros(len(owners["buildings"]), bool)
        self.ids: list[int] = layers["buildings"].columns["building_id"].tolist()
        self.moved: list[int] = []
        self.evidence: Layers = {}
        self.remarks: list[str] = []
        stored = shapely.get_coordinates(np.concatenate([layers[name].geometry for name in ("buildings", "faces")]))
        self.stored_points = dict(
            zip(as_complex(move_points(self.ground_from_map, stored)), as_complex(stored), strict=True)
        )

    def on_ground(self, shapes: Any) -> Any:
        return move_shapes(self.ground_from_map, shapes)

    def on_map(self, shapes: Any) -> Any:
        """A vertex that did not move gets its stored coordinates back, to the bit."""

        def moved(points: Array) -> Array:
            rounded = as_complex(move_points(~self.ground_from_map, points))
            pairs = zip(as_complex(points), rounded, strict=True)
            return as_points(np.array([self.stored_points.get(*pair) for pair in pairs], complex))

        return shapely.transform(shapes, moved)

    def parts(self, layer: str, rows: list[int]) -> Array:
        return np.asarray(self.ground[layer][np.isin(self.owners[layer], rows)])

    def move_parts(self, layers: tuple[str, ...], rows: list[int], move: Callable[[Array], Array]) -> None:
        for layer in layers:
            own = np.isin(self.owners[layer], rows)
            self.ground[layer][own] = shapely.transform(self.ground[layer][own], move)

    def load(self, rows: Array) -> None:
        """Makes stored buildings open to change."""
        is_reviewed = self.layers["buildings"].columns["review"].astype(bool) | has_corrections(self.layers)
        self.is_loaded[rows] = True
        self.buildings += [
            Building(valid(self.parts("faces", [row])), [row], is_changed=False, is_reviewed=is_reviewed[row])
            for row in rows.tolist()
        ]

    def near(self, shape: shapely.Geometry, reach: float = SNAP_M) -> list[Building]:
        return [each for each in self.buildings if shapely.dwithin(each.faces, shape, reach).any()]

    def at(self, shape: shapely.Geometry) -> Building:
        if not (found := self.near(shape)):
            raise InputError("There is no roof there. Click inside one.")
        return found[0]

    def numbered(self, building_id: int) -> Building:
        for building in self.buildings:
            if self.ids[building.parents[0]] == building_id:
                return building
        raise InputError("That roof has changed meanwhile. Try again.")
