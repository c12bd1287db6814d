"""Window labels from a COCO file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...engine.errors import InputError
from ...engine.frames import trace
from ...engine.io.photos.decoding import MOST_PIXELS
from .annotations import Annotation, is_window, photo_at
from .skipped import Skipped


def _run_lengths(text: str) -> list[int]:
    """COCO's packing: five bits a character, the sixth for more to come, each as a change from the last but one."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(character) - 48 for character in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            runs.append(value - ((code & 16) << shift - 4) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _coco_shape(annotation: dict[str, Any]) -> Any:
    outline = annotation.get("segmentation")
    if not outline:
        x, y, width, height = map(float, annotation["bbox"])
        return shapely.box(x, y, x + width, y + height)
    if isinstance(outline, list):
        return shapely.MultiPolygon([shapely.Polygon(np.reshape(ring, (-1, 2))) for ring in outline if len(ring) >= 6])
    runs = _run_lengths(outline["counts"]) if isinstance(outline["counts"], str) else outline["counts"]
    if sum(runs) > MOST_PIXELS:
        raise ValueError("a mask has more than 200 megapixels")
    mask = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(outline["size"][::-1]).T
    return shapely.MultiPolygon(list(trace(np.ascontiguousarray(mask))))


def from_coco(content: dict[str, Any], path: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    names, by_image = {each["id"]: str(each["name"]) for each in content["categories"]}, defaultdict(list)
    for each in content["annotations"]:
        by_image[each["image_id"]].append(each)
    used = {names[each["category_id"]] for each in content["annotations"]}
    if used and not any(is_window(name, used) for name in used):
        raise InputError(f"{path} has no category named window. It has: {', '.join(sorted(used))}.")
    for image in content["images"]:
        photo = photo_at(image["file_name"], photos, path.parent, path.resolve().parent.parent)
        annotation = Annotation(photo, (int(image["width"]), int(image["height"])))
        for each in by_image[image["id"]]:
            if is_window(names[each["category_id"]], used):
                (annotation.unknown if each.get("iscrowd") else annotation.windows).append(_coco_shape(each))
        if by_image[image["id"]]:
            yield annotation
        else:
            skipped.add("photos with no label", None)
