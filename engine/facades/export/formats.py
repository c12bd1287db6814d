"""A survey as COCO, as a table of photos, and as rectified views."""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import shapely

from ...arrays import Image
from ..geometry.quads import ordered
from ..geometry.rectify import VIEW_PX, rectified
from ..survey.reading import Entry, Row, Survey

TABLE = (
    *("photo_id", "path", "status", "problem", "taken", "latitude", "longitude", "heading", "magnetic_heading"),
    *("windows", "storeys", "unassessed", "intact", "damaged", "missing", "share_damaged", "reviewed"),
)
ATTRIBUTES = "wall", "storey", "column", "condition", "source"


def path_from(folder: Path, file: Path) -> str:
    """A file's path from a folder, with forward slashes. It is absolute only on another drive."""
    try:
        path = os.path.relpath(file, folder)
        # `..` from a linked folder leads out of the link's target.
        if os.path.realpath(folder / path) != os.path.realpath(file):
            path = os.path.relpath(os.path.realpath(file), os.path.realpath(folder))
    except ValueError:
        path = os.path.abspath(file)
    return Path(path).as_posix()


def _cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe, whichever separator it splits at."""
    return re.sub(r"(^|[;\t\r\n])(?=\s*[-+=@])", r"\1'", value) if isinstance(value, str) else value


def write_table(survey: Survey, draft: Path, folder: Path) -> None:
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(TABLE)
        for entry in survey:
            row = entry.photo | {"path": path_from(folder, entry.file)}
            writer.writerow(_cell(row[name]) for name in TABLE)


def _annotations(entries: Iterable[Entry]) -> Iterator[Row]:
    numbers = count(1)
    for window in (window for entry in entries for window in entry.windows):
        corners = window["corners"]
        yield {
            "id": next(numbers),
            "image_id": window["photo_id"],
            "category_id": 1,
            "segmentation": [corners.round(2).ravel().tolist()],
            "bbox": np.r_[corners.min(0), np.ptp(corners, axis=0)].round(2).tolist(),
            "area": round(shapely.Polygon(corners).area, 2),
            "iscrowd": 0,
            "score": window["confidence"],
            "attributes": {name: window[name] for name in ATTRIBUTES},
        }


def write_coco(survey: Survey, draft: Path, folder: Path) -> None:
    images: list[Row] = []
    skipped: list[Row] = []
    for entry in survey:
        photo = entry.photo
        image = {"id": photo["photo_id"], "file_name": path_from(folder, entry.file), "date_captured": photo["taken"]}
        more = "width", "height", "latitude", "longitude", "heading", "status", "problem", "reviewed"
        (images if photo["status"] == "ok" else skipped).append(image | {name: photo[name] for name in more})
    info = {"description": "Windows found by Mansard", "skipped": skipped}
    head = json.dumps({"info": info, "categories": [{"id": 1, "name": "window"}], "images": images})
    with draft.open("w", encoding="utf-8") as file:
        file.write(f'{head[:-1]}, "annotations": [')
        file.writelines(f"{',' * (row['id'] > 1)}\n{json.dumps(row)}" for row in _annotations(survey))
        file.write("]}\n")


def _views(entry: Entry) -> Iterator[tuple[int, Image]]:
    windows = [window for window in entry.windows if len(window["corners"]) == 4 and window["wall"]]
    if windows:
        photo = entry.read(VIEW_PX)
        for wall in {window["wall"] for window in windows}:
            quads = ordered(np.array([window["corners"] for window in windows if window["wall"] == wall]))
            yield wall, rectified(photo, quads, entry.photo["field_of_view"])


def write_views(entries: Iterable[Entry], folder: Path) -> None:
    """A JPEG for each wall of each photo."""
    for entry in entries:
        for wall, view in _views(entry):
            name = f"{entry.photo['photo_id']} {entry.file.stem[:60]} wall {wall}.jpg"
            PIL.Image.fromarray(view).save(folder / name, quality=92)
