"""What the plugin can ask of the engine to export roofs, and to show them in 3D."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from ..formatting import counted, remarks
from ..io.vector.table import Table
from ..roofs.export.api import export_roofs
from ..roofs.export.city_model import CityModel, Model
from ..roofs.export.projection import metres_per_unit
from ..roofs.export.selection import read_roofs
from ..roofs.storage.reading import StoredRoofs
from .messages import Emit, packed, throttled


def export(emit: Emit, **options: Any) -> str:
    report = throttled(lambda share: emit("progress", share=share, text="Exporting…"))
    return export_roofs(on_progress=report, **options).outcome()


def _surfaces(model: Model, kind: str, unit: float) -> shapely.MultiPolygon:
    """Heights are above the ground, since QGIS stands a layer on its own terrain."""
    surfaces = [surface.rings for surface in model.surfaces if surface.kind == kind]
    on_map = ([np.add(ring, (*model.origin[:2], 0)) / (1000 * unit) for ring in rings] for rings in surfaces)
    return shapely.MultiPolygon([(outer, holes) for outer, *holes in on_map])


def roof_surfaces(
    emit: Emit, roofs: str, min_confidence: float, pitch: str | None, eave_height: float | None
) -> dict[str, Any]:
    """The layer `surfaces`, with the roof and the walls of each building; its `crs`; and the `outcome` in words."""
    kept, _ = read_roofs(StoredRoofs(roofs), min_confidence)
    city = CityModel(kept.measured(pitch, eave_height))
    # QGIS cannot convert the metres of a picture with no CRS back to the picture's own units.
    crs = kept.crs if kept.crs.is_engineering else city.roofs.crs
    unit = metres_per_unit(crs)
    rows = [
        {"building_id": model.building["building_id"], "surface": kind, "geometry": _surfaces(model, kind, unit)}
        for model in city
        for kind in ("roof", "wall")
    ]
    return {
        "layers": packed({"surfaces": Table.of_dicts({"building_id": "int64", "surface": "object"}, rows)}),
        "crs": crs.to_wkt(),
        "outcome": " ".join([f"{counted(len(rows) // 2, 'building')} in 3D.", *remarks(city.remarks())]),
    }


OPERATIONS: dict[str, Callable[..., Any]] = {"export_roofs": export, "roof_surfaces": roof_surfaces}
