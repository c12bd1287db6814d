"""Window labels from a COCO file, as CVAT, Label Studio, Roboflow and Mansard write it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pycocotools.mask
import shapely
from shapely.affinity import rotate, scale

from ...engine.arrays import Size
from ...engine.frames import trace
from ...engine.io.photos.decoding import MOST_PIXELS, opened, orientation, upright_size
from .annotations import Annotation, numbers, stated_size, window_classes
from .pairing import as_path, locate_photos
from .skipped import Skipped
from .viewer import reviewed_part

Json = dict[str, Any]
ONE_WINDOW_FILL = 0.75
"""The pieces of a painted mask are one window, with something in front, if they fill so much of their hull."""


def _key(number: Any) -> str:
    """An id may be a number in one place and text in another."""
    return str(number).strip().removesuffix(".0")


def _is_set(flag: Any) -> bool:
    return _key(flag).lower() in ("1", "true")


def _from_run_lengths(outline: Json) -> shapely.MultiPolygon:
    (height, width), counts = map(int, outline["size"]), outline["counts"]
    if not 0 < height * width <= MOST_PIXELS or height < 0:
        raise ValueError("a mask is empty, or has more than 200 megapixels")
    code = {"size": [height, width], "counts": counts}
    if not isinstance(counts, str):
        code = pycocotools.mask.frPyObjects(code | {"counts": list(map(int, counts))}, height, width)
    mask = pycocotools.mask.decode(code)
    # Pixels past the last run are left undefined.
    if np.count_nonzero(mask) != pycocotools.mask.area(code):
        raise ValueError("a mask's run lengths do not fill its size")
    return shapely.MultiPolygon(list(trace(np.ascontiguousarray(mask))))


def _shape(label: Json) -> Any:
    """None if its numbers give no place."""
    if isinstance(outline := label.get("segmentation") or [], dict):
        return _from_run_lengths(outline)
    rings = [numbers(ring) for ring in (outline if all(isinstance(ring, list) for ring in outline) else [outline])]
    if any(ring is None for ring in rings):
        return None
    if parts := [shapely.Polygon(ring.reshape(-1, 2)) for ring in rings if ring is not None and ring.size >= 6]:
        return shapely.MultiPolygon(parts)
    box = numbers([*(label["bbox"] or []), (label.get("attributes") or {}).get("rotation") or 0])
    return rotate(shapely.box(*box[:2], *box[:2] + box[2:4]), box[4]) if box is not None and len(box) == 5 else None


def _add(annotation: Annotation, label: Json, has_only_crowds: bool) -> None:
    """COCO's crowds are left unlabelled. But CVAT, which writes `attributes`, marks each painted mask as a crowd."""
    shape = _shape(label)
    if not _is_set(label.get("iscrowd")) or shape is None:
        annotation.windows.append(shape)
    elif isinstance(label.get("segmentation"), dict) and ("attributes" in label or has_only_crowds):
        annotation.windows += [shape] if shape.area > ONE_WINDOW_FILL * shape.convex_hull.area else shape.geoms
    else:
        annotation.unknown.append(shape)


def _fits(shapes: list[Any], size: Size) -> bool:
    return not (shapely.bounds(np.array(shapes, object))[:, 2:] > np.multiply(size, 1.01)).any()


def _turn_upright(annotation: Annotation, is_label_studio: bool) -> None:
    """Some tools show a photo upright, but state the size at which it is stored on its side.

    Label Studio's boxes are then in the upright photo's pixels, while its polygons are stretched to the stated size.
    """
    if not (isinstance(annotation.photo, Path) and (stated := annotation.size)):
        return
    with suppress(Exception), opened(annotation.photo) as file:
        if orientation(file) > 4 and file.size == stated:
            upright, shapes = upright_size(file), annotation.windows
            if is_label_studio and _fits([each for each in shapes if isinstance(each, shapely.MultiPolygon)], stated):
                x, y = np.divide(upright, stated)
                shapes = [scale(s, x, y, origin=(0, 0)) if isinstance(s, shapely.MultiPolygon) else s for s in shapes]
            if _fits(shapes, upright):
                annotation.windows, annotation.size = shapes, upright


def from_coco(content: Json, path: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    names, labels = {_key(each["id"]): str(each["name"]) for each in content["categories"]}, content["annotations"]
    classes = window_classes((names[_key(each["category_id"])] for each in labels), path, skipped)
    by_image, images = defaultdict(list), {_key(image["id"]): image for image in content["images"]}
    for each in labels:
        by_image[_key(each["image_id"])].append(each)
    has_only_crowds = all(_is_set(each.get("iscrowd")) for each in labels)
    # CVAT puts the photos of annotations/instances_SUBSET.json in images/SUBSET.
    top = path.resolve().parent.parent
    folders = [path.parent, top / "images" / path.stem.partition("_")[2], top]
    if photos and (photos / folders[1].name).is_dir():
        photos /= folders[1].name
    files = locate_photos({key: as_path(image["file_name"]) for key, image in images.items()}, folders, photos)
    for key, image in images.items():
        annotation = Annotation(files.get(key), stated_size(image.get("width"), image.get("height")))
        own = [each for each in by_image[key] if names[_key(each["category_id"])] in classes]
        if "reviewed" in image:
            annotation.windows = list(map(_shape, own))
            sources = [(each.get("attributes") or {}).get("source", "model") for each in own]
            yield from reviewed_part(annotation, sources, _is_set(image["reviewed"]), skipped)
        elif by_image[key]:
            for each in own:
                _add(annotation, each, has_only_crowds)
            _turn_upright(annotation, "Label Studio" in str(content.get("info")))
            yield annotation
        else:
            skipped.add("photos with no label", None)
