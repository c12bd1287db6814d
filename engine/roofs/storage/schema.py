"""The layers of a roofs GeoPackage."""

from ...io.vector.table import Schema

ROOF_LAYERS: Schema = {
    "buildings": (
        "Polygon",
        {
            "building_id": "int64",
            "confidence": "float64",
            "area_m2": "float64",
            "faces": "int32",
            "source": "object",
            "shape": "object",
            "sloped_area_m2": "float64",
            "eave_height_m": "float64",
            "ridge_height_m": "float64",
            "ground_elevation_m": "float64",
        },
    ),
    "faces": (
        "Polygon",
        {
            "building_id": "int64",
            "area_m2": "float64",
            "face_id": "int64",
            "aspect": "float64",
            "aspect_source": "object",
            "pitch": "float64",
            "pitch_source": "object",
            "sloped_area_m2": "float64",
            "height_m": "float64",
        },
    ),
    "edges": (
        "LineString",
        {
            "building_id": "int64",
            "kind": "object",
            "length_m": "float64",
            "confidence": "float64",
            "role": "object",
            "role_source": "object",
            "sloped_length_m": "float64",
        },
    ),
    "corners": ("Point", {"building_id": "int64"}),
    "coverage": ("Polygon", {}),
}

RESERVED = {"fid", "geom", "review", *ROOF_LAYERS["buildings"][1]}
"""Names that a footprint's field cannot keep. The plugin stores its verdicts in `review`."""
