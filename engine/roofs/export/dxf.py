"""A plan for CAD, as DXF R12, which every CAD program opens. GDAL's driver cannot write colours or attributes here."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from ...frames import polygons_in, rings
from .projection import crs_in_words, metres_per_unit, true_to_scale
from .selection import Roofs

Groups = Iterator[tuple[int, object]]
"""A DXF file is pairs of a group code and a value."""
COLOURS = {"eave": 3, "rake": 30, "ridge": 1, "hip": 6, "valley": 5, "step": 4, "other": 8, "unknown": 9}
COLOURS |= {"buildings": 7, "labels": 7}
"""The layers, with their AutoCAD colour indexes."""
APPLICATION, LABEL_M, TEXT_BYTES = "MANSARD", 0.8, 255
UNITS = {1.0: 6, 0.3048: 2}
"""$INSUNITS by the metres in a unit, rounded so that the US survey foot is a foot."""


def _texts(code: int, text: str) -> Groups:
    """In as many groups as it needs. What could end a line or start a control sequence is escaped."""
    line = ""
    for unit in np.frombuffer(text.encode("utf-16-le"), "<u2").tolist():
        letter = chr(unit) if 32 <= unit < 127 and chr(unit) not in "\\^%" else f"\\U+{unit:04X}"
        if len(line + letter) > TEXT_BYTES:
            yield code, line
            line = ""
        line += letter
    yield code, line


def _point(point: list[float], code: int = 10) -> Groups:
    yield from zip((code, code + 10, code + 20), (f"{point[0]:.4f}", f"{point[1]:.4f}", 0.0), strict=True)


def _label(text: str, point: list[float], height: float) -> Groups:
    yield from ((0, "TEXT"), (8, "labels"), *_point(point), (40, round(height, 4)), next(_texts(1, text)))


def _head(unit: float, extent: list[float]) -> Groups:
    yield from ((0, "SECTION"), (2, "HEADER"), (9, "$ACADVER"), (1, "AC1009"))
    yield from ((9, "$INSUNITS"), (70, UNITS.get(round(unit, 4), 0)))
    yield from ((9, "$EXTMIN"), *_point(extent[:2]), (9, "$EXTMAX"), *_point(extent[2:]), (0, "ENDSEC"))
    yield from ((0, "SECTION"), (2, "TABLES"), (0, "TABLE"), (2, "LTYPE"), (70, 1))
    yield from ((0, "LTYPE"), (2, "CONTINUOUS"), (70, 0), (3, "Solid"), (72, 65), (73, 0), (40, 0.0), (0, "ENDTAB"))
    yield from ((0, "TABLE"), (2, "LAYER"), (70, len(COLOURS)))
    for name, colour in COLOURS.items():
        yield from ((0, "LAYER"), (2, name), (70, 0), (62, colour), (6, "CONTINUOUS"))
    yield from ((0, "ENDTAB"), (0, "TABLE"), (2, "APPID"), (70, 1), (0, "APPID"), (2, APPLICATION), (70, 0))
    yield from ((0, "ENDTAB"), (0, "ENDSEC"))


def _buildings(roofs: Roofs, unit: float) -> Groups:
    """Closed polylines, with every field as extended data, and each building's number."""
    for building in map(roofs.buildings.row, range(len(roofs.ids))):
        for polygon in polygons_in(building.pop("geometry")):
            for ring in rings(polygon):
                yield from ((0, "POLYLINE"), (8, "buildings"), (66, 1), *_point([0, 0]), (70, 1), (1001, APPLICATION))
                for name, value in building.items():
                    yield from () if value is None else _texts(1000, f"{name}={value}")
                for point in ring[:-1].tolist():
                    yield from ((0, "VERTEX"), (8, "buildings"), *_point(point))
                yield from ((0, "SEQEND"), (8, "buildings"))
            yield from _label(str(building["building_id"]), list(polygon.point_on_surface().coords[0]), LABEL_M / unit)


def _edges(roofs: Roofs) -> Groups:
    edges = roofs.layers["edges"]
    parts, edge = shapely.get_parts(edges.geometry, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    for at in np.flatnonzero(part[1:] == part[:-1]):
        role = edges.columns["role"][edge[part[at]]]
        yield from ((0, "LINE"), (8, role if role in COLOURS else "unknown"))
        yield from (*_point(points[at]), *_point(points[at + 1], 11))


def write_dxf(roofs: Roofs, draft: Path, made_by: str) -> str:
    """Returns the name of the drawing's CRS, which the format has no place for but a label."""
    roofs = true_to_scale(roofs, in_metres=False)
    unit, extent = metres_per_unit(roofs.crs), np.nan_to_num(shapely.total_bounds([*roofs.buildings.geometry, None]))
    name, height = crs_in_words(roofs.crs), LABEL_M / unit
    caption = _label(f"In {name}. {made_by}", extent[:2] - [0, 4 * height], height)
    entities = ((0, "SECTION"), (2, "ENTITIES")), _buildings(roofs, unit), _edges(roofs), caption
    with draft.open("w", encoding="ascii", newline="\r\n") as file:
        for groups in (_head(unit, extent), *entities, ((0, "ENDSEC"), (0, "EOF"))):
            file.writelines(f"{code:3}\n{value}\n" for code, value in groups)
    return name
