"""Reads one roof again, from the outline that a person has corrected."""

from typing import Any

import shapely

from ..errors import InputError
from ..frames import move_shapes
from ..io.raster.mosaic import open_mosaic
from ..roofs.detail import Detail
from ..roofs.models import load_roof_models
from ..roofs.pipeline import read_and_place
from ..roofs.reconstruction.overlaps import Neighbourhood
from ..roofs.storage.tables import RoofTables
from ..roofs.types import Detection
from .messages import Emit, packed


def read_outline(
    emit: Emit, raster: str, bands: list[int] | None, area: str, detail: str, model: str | None, device: str, **_: Any
) -> dict[str, Any]:
    """The features of the roof whose outline is `area`."""
    with open_mosaic([raster], bands) as mosaic:
        if not mosaic.map_extent.intersects((outline := shapely.from_wkb(area)).point_on_surface()):
            raise InputError("That roof is outside the imagery.")
        mosaic.focus_on(outline)
        found = [Detection(move_shapes(mosaic.ground_from_map, outline), footprint=0)]
        predictor = load_roof_models(model, device).predictor
        (roofs,) = read_and_place(mosaic, found, predictor, Detail(detail), Neighbourhood(mosaic.extent))
        if not roofs or roofs[0].source == "fallback":
            raise InputError("The model makes out no faces there. Add the ridges with Edit.")
        return packed(RoofTables(mosaic, {})(roofs[:1], None))


OPERATIONS = {"read_outline": read_outline}
