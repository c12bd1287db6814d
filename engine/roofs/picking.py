"""One roof, picked by a click or a box."""

from collections.abc import Sequence

import shapely
from shapely import Point, Polygon

from ..errors import InputError
from ..frames import move_shapes
from ..imagery.mosaic import Mosaic
from .confidence import judged
from .detail import Detail
from .framed import Frame, framed_roofs
from .neighbours import Neighbourhood
from .roof import Roof
from .scene import patch, read_and_place
from .tools import Tools

CLICK_M, LARGEST_BOX_M = 2.0, 500


def _in_box(mosaic: Mosaic, tools: Tools, box: Polygon, placed: list[Polygon], detail: Detail) -> list[Roof]:
    if box.length > 4 * LARGEST_BOX_M:
        raise InputError("That box is far larger than a building. Drag it closely round one.")
    return framed_roofs([Frame(mosaic, *patch(mosaic, box.bounds, 0), placed)], tools.reader, detail)[0]


def _at_point(mosaic: Mosaic, tools: Tools, point: Point, placed: list[Polygon], detail: Detail) -> list[Roof]:
    near = [found for block in tools.finder.blocks(mosaic, point.buffer(CLICK_M)) for found in block.found]
    if not near:
        raise InputError("No building was found there. If there is one, drag a box round it.")
    nearest = min(near, key=lambda found: found.hint.distance(point))
    (roofs,) = read_and_place(mosaic, [nearest], tools.reader, detail, Neighbourhood(mosaic.extent, placed))
    return judged(roofs, [nearest.hint])


def pick_roof(mosaic: Mosaic, tools: Tools, place: shapely.Geometry, placed: Sequence[Polygon], detail: Detail) -> Roof:
    """The roof at a point or in a box, in the ground frame, clear of those already `placed`. Both are on the map."""
    if not mosaic.map_extent.intersects(place.centroid):
        raise InputError("That place is outside the imagery.")
    mosaic.focus_on(place)
    place, *neighbours = (move_shapes(mosaic.ground_from_map, shape) for shape in (place, *placed))
    if not (roofs := (_in_box if place.area else _at_point)(mosaic, tools, place, neighbours, detail)):
        raise InputError("That building already has a roof.")
    return roofs[0]
