"""Window labels from a LabelMe file, which has one photo."""

import base64
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from .annotations import Annotation, is_window, photo_at
from .skipped import Skipped


def from_labelme(
    content: dict[str, Any], path: Path, photos: Path | None, names: set[str], skipped: Skipped
) -> Annotation:
    photo = photo_at(content["imagePath"], photos, path.parent)
    embedded = not photo.is_file() and content.get("imageData")
    annotation = Annotation(
        base64.b64decode(embedded) if embedded else photo, (int(content["imageWidth"]), int(content["imageHeight"]))
    )
    for each in (each for each in content["shapes"] if is_window(each["label"], names)):
        points, kind = np.array(each["points"], float), each.get("shape_type") or "polygon"
        if kind in ("rectangle", "mask"):
            annotation.windows.append(shapely.multipoints(points).envelope)
        elif kind == "circle":
            annotation.windows.append(shapely.Point(points[0]).buffer(np.hypot(*points[1] - points[0])))
        elif len(points) > 2:
            annotation.windows.append(shapely.Polygon(points))
        else:
            skipped.add("windows with no area", None)
    return annotation
