"""The layers of a survey GeoPackage, and the words that a person puts in them."""

CONDITIONS = "unassessed", "intact", "damaged", "missing"
GRADES = "no damage", "slight", "moderate", "heavy", "very heavy", "destroyed"
"""No damage, and then grades 1 to 5 of the European Macroseismic Scale, EMS-98."""

WHOLE, REAL, TEXT = "INTEGER", "REAL", "TEXT"
KINDS = {"photos": "Point", "windows": "Polygon", "facades": "LineString", "buildings": "Polygon"}

FIRST_FIELDS = {
    "photos": {"photo_id": WHOLE}
    | dict.fromkeys(("path", "status", "problem", "taken"), TEXT)
    | dict.fromkeys(("heading", "magnetic_heading", "field_of_view"), REAL)
    | dict.fromkeys(("width", "height", "windows", "storeys", "intact", "damaged", "missing", "reviewed"), WHOLE),
    "windows": {"photo_id": WHOLE, "confidence": REAL}
    | dict.fromkeys(("wall", "storey", "column"), WHOLE)
    | dict.fromkeys(("condition", "source"), TEXT),
    "facades": {"photo_id": WHOLE, "distance_m": REAL, "length_m": REAL, "aspect": WHOLE},
    "buildings": {},
}
"""Those of 0.3.0."""

LATER_FIELDS = {
    "photos": dict.fromkeys(
        ("unassessed", "building_id", "assigned_building", "copy_of", "detected", "file_bytes"), WHOLE
    )
    | dict.fromkeys(("side", "model", "fingerprint"), TEXT)
    | dict.fromkeys(("recorded_longitude", "recorded_latitude", "recorded_heading"), REAL),
    "windows": dict.fromkeys(("building_id", "assigned_building", "aspect"), WHOLE) | {"along_m": REAL},
    "facades": {"building_id": WHOLE, "view_start_m": REAL, "view_end_m": REAL},
    "buildings": {"building_id": WHOLE}
    | dict.fromkeys(("address", "grade", "note"), TEXT)
    | dict.fromkeys(("photos", "windows", "intact", "damaged", "missing", "unassessed", "by_hand"), WHOLE),
}

FIELDS = {layer: FIRST_FIELDS[layer] | LATER_FIELDS[layer] for layer in KINDS}
"""Any other field is a footprint's or the user's."""
