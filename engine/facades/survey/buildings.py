"""Takes footprints into a survey as its buildings."""

import re

import numpy as np
import shapely

from ...arrays import Array
from ...io.raster.georeference import DEGREES
from ...io.vector.edits import plain_values, sql_type
from ...io.vector.footprints import read_footprints
from ...io.vector.reading import Vector, VectorFile
from ...io.vector.table import Table, renamed
from ..geometry.wall_matching import WORLD, Position, box_in_reach, ground_in_view
from .layers import GEOMETRY, Feature
from .reading import Survey, position_of
from .schema import FIELDS

SAME_BUILDING = 0.5
"""A footprint is a stored building if they share this much of the smaller."""
ADDRESS_FIELDS = (
    "(full_?)?(addr(ess)?|adres(se)?|anschrift|direccion|indirizzo|endereco)([:_]?full)?",
    "(addr[:_]?)?(street(_?name)?|road|stra(ss|ß)e|straat|rue|calle)",
    "(addr[:_]?)?(house_?(number|no|nr|num)|housenumb?|hausnummer|huisnummer|numero|number|hnr)",
    "name",
)
"""The usual names of the fields for a whole address, a street, a house number and a building's name."""


def address_of(building: Feature) -> str | None:
    whole, street, number, name = (
        next((str(each) for key, each in building.items() if re.fullmatch(names, key, re.IGNORECASE) and each), None)
        for names in ADDRESS_FIELDS
    )
    return whole or (street and " ".join(filter(None, (street, number)))) or name


def shapes_of(buildings: list[Feature]) -> Array:
    shapes = np.array([building[GEOMETRY] for building in buildings], object)
    return np.asarray(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


def places_of(survey: Survey) -> list[Position]:
    """Around which footprints are needed: the photos, and the buildings that photos were moved to."""
    assigned = {each["assigned_building"] for each in (*survey.photos.features, *survey.windows.features)}
    chosen = [each for each in survey.buildings.features if each["by_hand"] or each["building_id"] in assigned]
    centres = shapely.get_coordinates(shapely.point_on_surface(shapes_of(chosen))).tolist()
    return [*filter(None, map(position_of, survey.usable_photos())), *map(tuple, centres)]


def footprints_near(footprints: Vector, places: list[Position], crs: str | None = None) -> Table:
    """Those within reach of some places, a part a row. With no places there are none, but a wrong file is refused."""
    if not (box := ground_in_view(places)):
        VectorFile(footprints).polygon_layer()
        return Table(np.empty(0, object))
    found = read_footprints(footprints, DEGREES, None if box is WORLD else box, crs)
    near = np.unique(shapely.STRtree(found.shapes).query(list(map(box_in_reach, places)))[1])
    return Table(found.shapes[near], {name: column[found.rows[near]] for name, column in found.columns.items()})


def facade_fields(survey: Survey) -> dict[str, str]:
    """For each field of a building that is not our own, its name in `facades`."""
    names = ["address", *survey.other_fields("buildings")]
    return dict(
        zip(names, renamed(dict.fromkeys(names, np.empty(0)), {"fid", "geom", *FIELDS["facades"]}), strict=True)
    )


def add_footprints(survey: Survey, footprints: Table) -> None:
    """A stored building keeps its outline and its values, and gains those that it lacks.

    One that was placed by hand also takes the outline of the footprint in which it lies.
    """
    layer, reserved = survey.buildings, {"fid", "geom", *FIELDS["buildings"]} - {"address"}
    columns = {}
    for name, column in renamed(footprints.columns, reserved).items():
        columns[name := layer.add_field(name, sql_type(column.dtype))] = plain_values(column)
        survey.facades.add_field(facade_fields(survey).get(name, name), sql_type(column.dtype))
    shapes, stored = footprints.geometry, shapes_of(buildings := list(layer.features))
    new, old = shapely.STRtree(stored).query(shapes, "intersects")
    shared = shapely.area(shapely.intersection(shapes[new], stored[old]))
    shared /= np.minimum(shapely.area(shapes[new]), shapely.area(stored[old]))
    matches = {new[at]: buildings[old[at]] for at in np.argsort(shared) if shared[at] > SAME_BUILDING}
    number = survey.next_id("building_id")
    for row, shape in enumerate(shapes):
        if (building := matches.get(row)) is None:
            building, number = layer.add({GEOMETRY: shape, "building_id": number, "by_hand": 0}), number + 1
        elif building["by_hand"]:
            building.set({GEOMETRY: shape}, by_hand=0)
        building.set({name: values[row] for name, values in columns.items() if building[name] is None})
