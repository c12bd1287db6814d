"""Counts the labels that cannot be used, by cause."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from ...engine.frames import move_shapes, polygons_in
from ...engine.io.raster.mosaic import Mosaic
from ...engine.io.vector import geopackage
from ...engine.io.vector.table import Table

MOST_SHOWN = 5000


@dataclass
class Skipped:
    causes: list[str] = field(default_factory=list)
    shapes: list[Any] = field(default_factory=list)
    """None for what has no place on a map."""
    crs: CRS | None = None

    def add(self, cause: str, *shapes: Any) -> None:
        self.causes += [cause] * len(shapes)
        self.shapes += shapes

    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {cause}" for cause, count in Counter(self.causes).most_common())
        return f"Skipped: {counts}." if counts else ""

    def on_map(self, mosaic: Mosaic) -> "Skipped":
        """An outline round each that has a place, the nearest to the imagery first, in the imagery's CRS."""
        shown, shapes = Skipped(crs=mosaic.crs), np.array(self.shapes, object)
        for index in np.argsort(shapely.distance(mosaic.extent, shapes), kind="stable")[:MOST_SHOWN]:
            if len(parts := polygons_in(shapely.buffer(shapes[index], 0.5, quad_segs=2))):
                shown.add(self.causes[index], move_shapes(mosaic.map_from_ground, shapely.multipolygons(parts)))
        return shown

    def save(self, path: Path) -> None:
        if self.crs and self.shapes:
            table = Table(np.array(self.shapes, object), {"cause": np.array(self.causes, object)})
            geopackage.append(path, {"skipped": ("MultiPolygon", {"cause": "object"})}, {"skipped": table}, self.crs)
