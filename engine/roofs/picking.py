"""One roof, picked by a click or a box."""

from collections.abc import Sequence

import shapely
from shapely import Point, Polygon

from ..errors import InputError
from ..frames import move_shapes
from ..io.raster.mosaic import Mosaic
from .box_prompts import Frame, framed_roofs
from .detail import Detail
from .models import RoofModels
from .pipeline import patch, predict_and_place
from .reconstruction.confidence import judged
from .reconstruction.overlaps import Neighbourhood
from .types import Roof

CLICK_M, LARGEST_BOX_M = 2.0, 500


def _in_box(mosaic: Mosaic, models: RoofModels, box: Polygon, placed: list[Polygon], detail: Detail) -> list[Roof]:
    if box.length > 4 * LARGEST_BOX_M:
        raise InputError("That box is far larger than a building. Drag it closely round one.")
    return framed_roofs([Frame(mosaic, *patch(mosaic, box.bounds, 0), placed)], models.predictor, detail)[0]


def _at_point(mosaic: Mosaic, models: RoofModels, point: Point, placed: list[Polygon], detail: Detail) -> list[Roof]:
    near = [found for block in models.segmenter.blocks(mosaic, point.buffer(CLICK_M)) for found in block.detections]
    if not near:
        raise InputError("No building was found there. If there is one, drag a box round it.")
    nearest = min(near, key=lambda found: found.prompt.distance(point))
    (roofs,) = predict_and_place(mosaic, [nearest], models.predictor, detail, Neighbourhood(mosaic.extent, placed))
    return judged(roofs, [nearest.prompt])


def pick_roof(
    mosaic: Mosaic, models: RoofModels, place: shapely.Geometry, placed: Sequence[Polygon], detail: Detail
) -> Roof:
    """The roof at a point or in a box, in the ground frame, clear of those already `placed`. Both are on the map."""
    if not mosaic.map_extent.intersects(place.centroid):
        raise InputError("That place is outside the imagery.")
    mosaic.focus_on(place)
    place, *neighbours = (move_shapes(mosaic.ground_from_map, shape) for shape in (place, *placed))
    if not (roofs := (_in_box if place.area else _at_point)(mosaic, models, place, neighbours, detail)):
        raise InputError("That building already has a roof.")
    return roofs[0]
