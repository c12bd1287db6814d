"""Fills in the report's template."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import shapely

from ....arrays import Array
from ....formatting import remarks
from ....io.raster.mosaic import Mosaic
from ...measurement.columns import numbers, words
from ...measurement.layers import FACE_IDS
from ...storage.reading import own_fields
from ..projection import locations
from ..selection import Roofs
from .drawing import SIDE, Labels, View, path_of
from .pictures import picture
from .totals import areas_by_aspect, directions, lengths_by_role, roles

TEMPLATE = Path(__file__).parents[4] / "resources" / "roof_report.html"
MOST_SHEETS = 300
"""Without a choice of buildings. Each takes a page and some 50 kB."""
RIM_SHARE = 0.02
"""Of a roof's size: how near it must come to the edge of the imagery to count as cut off."""


class Unit(NamedTuple):
    symbol: str
    per_metre: float


UNITS = {"metres": Unit("m", 1.0), "feet": Unit("ft", 1 / 0.3048)}


class Report(NamedTuple):
    """Totals for `area`, and a sheet for each of `buildings`, or of all."""

    area: Roofs
    buildings: Sequence[int] | None
    coverage: Array
    mosaic: Mosaic | None
    unit: Unit


def _is_cut_off(outline: shapely.Geometry | None, coverage: shapely.STRtree) -> bool:
    """Whether a roof ends where the imagery does. One that crosses the border of a chosen area was read whole."""
    if not outline:
        return False
    outer, inner = shapely.buffer(shapely.make_valid(outline), np.multiply([1, -1], RIM_SHARE * outline.area**0.5))
    read = shapely.union_all(shapely.intersection(outer, coverage.geometries[coverage.query(outer)]))
    return bool(read.area < 0.998 * outer.area and read.covers(inner))


def _figures(roofs: Roofs) -> dict[str, Any]:
    return {"areas": areas_by_aspect(roofs.layers), "lengths": lengths_by_role(roofs.layers)}


def _paths(shapes: Any, names: Any) -> dict[str, str]:
    return {name: path_of(shapes[names == name]) for name in np.unique(names)}


def _plan(roof: Roofs, mosaic: Mosaic | None, unit: Unit) -> dict[str, Any] | None:
    outlines, faces, edges = (roof.layers[name] for name in ("buildings", "faces", "edges"))
    if not outlines.geometry[0]:
        return None
    view, labels = View.of(np.r_[outlines.geometry, faces.geometry], roof.crs), Labels()
    (outline,), polygons, lines = (view.place(table.geometry) for table in (outlines, faces, edges))
    names, lengths = (numbers(faces, "face_id") % FACE_IDS).astype(int).astype(str), numbers(edges, "length_m")
    polygons = shapely.make_valid(polygons, method="structure", keep_collapsed=False)
    return {
        "jpeg": mosaic and picture(mosaic, view, roof.crs),
        "outline": path_of(outline),
        "faces": _paths(polygons, directions(roof.layers)),
        "edges": _paths(lines, roles(roof.layers)),
        "numbers": labels.of_faces(polygons, names.tolist(), numbers(faces, "aspect")),
        "lengths": labels.of_edges(lines, lambda at: f"{lengths[at] * unit.per_metre:.1f}", outline),
        "bar": view.scale_bar(unit.per_metre),
    }


def _sheet(roof: Roofs, coverage: shapely.STRtree) -> dict[str, Any]:
    building, faces = roof.buildings.row(0), roof.layers["faces"]
    rows = [faces.row(at) | {"direction": name} for at, name in enumerate(directions(roof.layers))]
    return _figures(roof) | {
        "roof": roof,
        "building": building,
        "location": {name: values[0] for name, values in locations(roof.buildings.geometry, roof.crs).items()},
        "is_cut_off": _is_cut_off(building["geometry"], coverage),
        "faces": sorted(rows, key=lambda face: face["face_id"]),
        "own": {name: building[name] for name in roof.buildings.columns if name not in own_fields("buildings")},
        "has_heights": np.isfinite(numbers(faces, "height_m")).any(),
    }


def _overview(area: Roofs, chosen: Any, unit: Unit) -> dict[str, Any] | None:
    """Where the chosen buildings are, among all."""
    if (shapely.area(area.buildings.geometry) > 0).sum() < 2:
        return None
    view = View.of(area.buildings.geometry, area.crs)
    shapes, is_chosen, labels = view.place(area.buildings.geometry), np.isin(area.ids, chosen), Labels()
    return {
        "others": path_of(shapely.simplify(shapes[~is_chosen & (shapely.area(shapes) > 0.5)], 0.3)),
        "chosen": path_of(shapes[is_chosen]),
        "numbers": labels.of_faces(shapes[is_chosen], area.ids[is_chosen].astype(str).tolist(), chosen * np.nan),
        "bar": view.scale_bar(unit.per_metre),
    }


def write_report(
    report: Report, draft: Path, notes: list[str], counting: Callable[[Iterable[Any], int], Iterable[Any]]
) -> list[str]:
    """Returns what to tell the user."""
    area, buildings, coverage, mosaic, unit = report
    chosen = np.sort(area.ids)[:MOST_SHEETS] if buildings is None else np.unique(buildings)
    too_many = f"Only the first {MOST_SHEETS} buildings have a sheet, and the other {{}} count in the totals."
    limit = remarks({too_many: len(area.ids) - len(chosen) if buildings is None else 0})
    read = shapely.STRtree(shapely.make_valid(coverage))
    sheets = [_sheet(roof, read) for roof in area.each(chosen)]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = environment.from_string(TEMPLATE.read_text("utf-8")).stream(
        **_figures(area),
        name=draft.stem,
        today=date.today(),
        notes=[*notes, *limit],
        buildings=len(area.ids),
        unreviewed=int((~words(area.buildings, "review").astype(bool)).sum()),
        overview=_overview(area, chosen, unit),
        sheets=sheets,
        counted_sheets=counting(sheets, len(sheets)),
        plan_of=lambda sheet: _plan(sheet["roof"], mosaic, unit),
        unit=unit,
        rise_in_12=lambda pitch: 12 * np.tan(np.radians(pitch)),
        side=SIDE,
        face_ids=FACE_IDS,
    )
    page.dump(str(draft), "utf-8", "replace")
    return limit + ["The report has no pictures, since it found no imagery. Name it with --imagery."] * (not mosaic)
