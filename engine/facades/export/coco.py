"""A survey as COCO annotations. Each image and each annotation says whether a person has `reviewed` it."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import shapely

from ..survey.reading import Row, Survey, corners_of
from .sharing import made_by, photo_names, shared_photo

OF_IMAGES = "width", "height", "latitude", "longitude", "heading", "field_of_view", "status", "problem"
OF_WINDOWS = "wall", "storey", "column", "condition", "source", "building_id"


def _annotations(survey: Survey) -> Iterator[Row]:
    numbers, windows = count(1), survey.windows_by_photo()
    for photo in survey.usable_photos():
        for window in windows[photo["photo_id"]]:
            corners, is_reviewed = corners_of(window), bool(photo["reviewed"]) or window["source"] != "model"
            yield {
                "id": next(numbers),
                "image_id": window["photo_id"],
                "category_id": 1,
                "segmentation": [corners.round(2).ravel().tolist()],
                "bbox": np.r_[corners.min(0), np.ptp(corners, axis=0)].round(2).tolist(),
                "area": round(shapely.Polygon(corners).area, 2),
                "iscrowd": 0,
                "score": window["confidence"],
                "attributes": {name: window[name] for name in OF_WINDOWS} | {"reviewed": is_reviewed},
            }


def write_coco(survey: Survey, draft: Path, folder: Path) -> None:
    names, usable = photo_names(survey, folder), {photo["photo_id"] for photo in survey.usable_photos()}
    images: list[Row] = []
    skipped: list[Row] = []
    for photo in (shared_photo(each, names) for each in survey.photos.features):
        image = {"id": photo["photo_id"], "file_name": photo["path"], "date_captured": photo["taken"]}
        image |= {name: photo[name] for name in OF_IMAGES} | {"reviewed": photo["reviewed"] or 0}
        (images if photo["photo_id"] in usable else skipped).append(image)
    info = {"description": "Windows found by Mansard", **made_by(survey), "skipped": skipped}
    head = json.dumps({"info": info, "categories": [{"id": 1, "name": "window"}], "images": images})
    with draft.open("w", encoding="utf-8") as file:
        file.write(f'{head[:-1]}, "annotations": [')
        file.writelines(f"{',' * (row['id'] > 1)}\n{json.dumps(row)}" for row in _annotations(survey))
        file.write("]}\n")
