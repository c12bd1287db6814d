"""A survey as a CSV table, with a row a photo or a row a building."""

import csv
from collections.abc import Iterable
from pathlib import Path

import shapely

from ...formatting import spreadsheet_cell
from ...io.provenance import version
from ..survey.buildings import shapes_of
from ..survey.counts import damage_in_words, photos_by_building
from ..survey.reading import Row, Survey
from ..survey.schema import CONDITIONS
from .sharing import degrees_of, made_by, photo_names, shared_photo, worst_first

OF_PHOTOS = (
    *("photo_id", "path", "status", "problem", "taken", "latitude", "longitude", "heading", "magnetic_heading"),
    *("windows", "storeys", *CONDITIONS, "share_damaged", "reviewed", "damage", "building_id", "address", "copy_of"),
)
OF_BUILDINGS = (
    *("building_id", "address", "grade", "note", "damage", "photos", "windows", *CONDITIONS),
    *("latitude", "longitude", "photo_paths"),
)
MADE_BY = "model", "mansard_version"


def _write(draft: Path, ours: tuple[str, ...], others: list[str], rows: Iterable[tuple[Row, Row]]) -> None:
    """Each row has our values, and then the footprint's and the user's."""
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        headings = [f"user_{name}" if name.lower() in (*ours, *MADE_BY) else name for name in others]
        writer.writerow(map(spreadsheet_cell, [*ours, *headings, *MADE_BY]))
        for row, stored in rows:
            cells = [*map(row.get, ours), *map(stored.get, others), *map(row.get, MADE_BY)]
            writer.writerow(spreadsheet_cell(cell.hex() if isinstance(cell, bytes) else cell) for cell in cells)


def _share_damaged(photo: Row) -> float | None:
    """The damaged and missing windows among those assessed."""
    assessed = sum(photo[condition] or 0 for condition in CONDITIONS[1:])
    return round(1 - photo["intact"] / assessed, 3) if assessed else None


def write_photo_table(survey: Survey, draft: Path, folder: Path) -> None:
    names, release = photo_names(survey, folder), version()
    addresses = {building["building_id"]: building["address"] for building in survey.buildings.features}
    rows = []
    for photo in sorted(survey.photos.features, key=lambda photo: photo["photo_id"]):
        more = {"share_damaged": _share_damaged(photo), "damage": damage_in_words(photo), "mansard_version": release}
        rows.append((shared_photo(photo, names) | more | {"address": addresses.get(photo["building_id"])}, photo))
    _write(draft, OF_PHOTOS, survey.other_fields("photos"), rows)


def write_building_table(survey: Survey, draft: Path, folder: Path) -> None:
    names, shown, makers = photo_names(survey, folder), photos_by_building(survey), made_by(survey)
    buildings, rows = worst_first(survey.buildings.features), []
    for building, centre in zip(buildings, shapely.point_on_surface(shapes_of(buildings)), strict=True):
        paths = " | ".join(names[photo["photo_id"]] for photo in shown[building["building_id"]])
        more = degrees_of((centre.x, centre.y) if centre else None) | {"damage": damage_in_words(building)}
        rows.append((building | more | makers | {"photo_paths": paths}, building))
    _write(draft, OF_BUILDINGS, survey.other_fields("buildings"), rows)


TABLES = {"photo": write_photo_table, "building": write_building_table}
