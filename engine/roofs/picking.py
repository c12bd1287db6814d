"""One roof, picked by a click or a box."""

from collections.abc import Sequence

import shapely
from shapely import Polygon

from ..errors import InputError
from ..frames import move_shapes
from ..imagery.mosaic import Mosaic
from .blocks import Found
from .detail import Detail
from .neighbours import Neighbourhood
from .roof import Roof
from .scene import crop_of, patch
from .tools import Tools

CLICK_M, LARGEST_BOX_M = 2.0, 500


def _found(mosaic: Mosaic, tools: Tools, place: shapely.Geometry, detail: Detail) -> Found:
    if place.area:
        if place.length > 4 * LARGEST_BOX_M:
            raise InputError("That box is far larger than a building. Drag it closely round one.")
        image, ground_from_patch = patch(mosaic, place.bounds, 0)
        return Found(move_shapes(ground_from_patch, tools.reader.locate(image, detail)))
    near = [found for block in tools.finder.blocks(mosaic, place.buffer(CLICK_M)) for found in block.found]
    if not near:
        raise InputError("No building was found there. If there is one, drag a box round it.")
    return min(near, key=lambda found: found.hint.distance(place))


def pick_roof(mosaic: Mosaic, tools: Tools, place: shapely.Geometry, placed: Sequence[Polygon], detail: Detail) -> Roof:
    """The roof at a point or in a box, in the ground frame, clear of those already `placed`. Both are on the map."""
    if not mosaic.map_extent.intersects(place.centroid):
        raise InputError("That place is outside the imagery.")
    mosaic.focus_on(place)
    found = _found(mosaic, tools, move_shapes(mosaic.ground_from_map, place), detail)
    crop = crop_of(mosaic, found.hint, detail)
    ((_, sketch),) = tools.reader.read([crop.unhinted() if place.area else crop], detail)
    neighbours = [move_shapes(mosaic.ground_from_map, outline) for outline in placed]
    if not (roofs := Neighbourhood(mosaic.extent, neighbours).place(found, sketch)):
        raise InputError("That building already has a roof.")
    return roofs[0]
