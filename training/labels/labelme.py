"""Window labels from LabelMe's files, which have one photo each."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from .annotations import Annotation, numbers, stated_size
from .pairing import as_path, locate_photos


def labelme_photos(contents: dict[Path, Any], photos: Path | None) -> dict[Path, Path]:
    """Each file's photo is where it says, or beside it, or in `photos`."""
    names = {}
    for path, content in contents.items():
        stated = path.absolute().parent / as_path(content.get("imagePath"))
        names[path] = stated if stated.is_file() else path.absolute().with_name(stated.name)
    return locate_photos(names, sorted({path.parent for path in contents})[:1], photos)


def _shape(label: dict[str, Any]) -> Any:
    points, kind = numbers(label["points"]), label.get("shape_type")
    if points is None:
        return None
    if kind in ("rectangle", "mask"):
        return shapely.multipoints(points).envelope
    if kind == "circle":
        return shapely.Point(points[0]).buffer(np.hypot(*points[1] - points[0]))
    return shapely.Polygon(points) if len(points) > 2 else None


def from_labelme(content: dict[str, Any], photo: Path | None, classes: set[str]) -> Annotation:
    return Annotation(
        photo or base64.b64decode(content.get("imageData") or "") or None,
        stated_size(content.get("imageWidth"), content.get("imageHeight")),
        [_shape(each) for each in content["shapes"] if str(each["label"]) in classes],
    )
