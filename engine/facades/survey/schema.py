"""The layers of a survey GeoPackage."""

from ...io.vector.table import Schema

WINDOW_LAYERS: Schema = {
    "photos": (
        "Point",
        {"photo_id": "int64"}
        | dict.fromkeys(("path", "status", "problem", "taken"), "object")
        | dict.fromkeys(("heading", "magnetic_heading", "field_of_view"), "float64")
        | dict.fromkeys(("width", "height", "windows", "storeys", "intact", "damaged", "missing", "reviewed"), "int32"),
    ),
    "windows": (
        "Polygon",
        {"photo_id": "int64", "confidence": "float64"}
        | dict.fromkeys(("wall", "storey", "column"), "int32")
        | dict.fromkeys(("condition", "source"), "object"),
    ),
    "facades": ("LineString", {"photo_id": "int64", "distance_m": "float64", "length_m": "float64", "aspect": "int32"}),
}
