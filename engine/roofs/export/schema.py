"""The layers of a roofs GeoPackage."""

from ...io.vector.table import Schema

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
