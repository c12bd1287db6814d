"""The layers of a roofs GeoPackage, and the table in which their features travel."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array

Schema = dict[str, tuple[str, dict[str, str]]]
"""For each layer, its geometry type and its fields' numpy types."""

ROOF_LAYERS: Schema = {
    "buildings": (
        "Polygon",
        {"building_id": "int64", "confidence": "float64", "area_m2": "float64", "faces": "int32", "source": "object"},
    ),
    "faces": ("Polygon", {"building_id": "int64", "area_m2": "float64"}),
    "edges": ("LineString", {"building_id": "int64", "kind": "object", "length_m": "float64", "confidence": "float64"}),
    "corners": ("Point", {"building_id": "int64"}),
    "coverage": ("Polygon", {}),
}
RESERVED = {"fid", "geom", "review", *ROOF_LAYERS["buildings"][1]}
"""Names that a footprint's field cannot keep. The plugin stores its verdicts in `review`."""


@dataclass
class Table:
    geometry: Array
    columns: dict[str, Array] = field(default_factory=dict)
    """A masked array's masked values are NULL."""

    @classmethod
    def of_rows(cls, fields: dict[str, str], rows: list[tuple[object, ...]]) -> "Table":
        """Each row is a geometry and then a value for each field."""
        geometry, *values = zip(*rows, strict=True) if rows else [()] * (len(fields) + 1)
        columns = {name: np.array(column, kind) for (name, kind), column in zip(fields.items(), values, strict=True)}
        return cls(np.array(geometry, object), columns)
