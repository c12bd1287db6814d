"""Reads window labels as the viewer, COCO, LabelMe and masks store them."""

import base64
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import shapely

from ...engine.arrays import Array, Size
from ...engine.errors import InputError
from ...engine.facades.photos import MOST_PIXELS, find_photos
from ...engine.frames import trace
from .features import Layers
from .skipped import Skipped

MASK_ENDING = re.compile(r"[-_. ](mask|label|seg|gt)s?$")


@dataclass
class Annotation:
    photo: Path | bytes
    size: Size
    """Of the upright picture in whose pixels the shapes are."""
    windows: list[Any] = field(default_factory=list)
    unknown: list[Any] = field(default_factory=list)
    is_complete: bool = True
    """Otherwise nothing is known of the photo but its `windows`."""
    accepted: int = 0
    """How many of the windows are as a model drew them."""


def _is_window(name: str, names: set[str]) -> bool:
    return len(names) == 1 or bool(re.search(r"(?<![a-z])windows?\d*$", name.lower().strip()))


def _photo(name: str, *folders: Path | None) -> Path:
    """Labelling tools store paths from other machines, so the bare name is tried too."""
    path = Path(name.replace("\\", "/"))
    tried = [folder / part for folder in filter(None, folders) for part in (path, path.name, Path("images", path.name))]
    return next(filter(Path.is_file, tried), tried[0])


def from_viewer(path: Path, photos: Path | None) -> Iterator[Annotation]:
    """A reviewed photo counts whole. Of any other, only the windows that were edited or drawn count."""
    layers = Layers(path)
    if not (layers.fields("photos") >= {"photo_id", "path"} and layers.fields("windows") >= {"photo_id", "source"}):
        raise InputError(f"{path} is not a result of mansard windows: it lacks the layer photos or windows.")
    table, windows = layers.read("photos").columns, layers.read("windows")
    by_hand = np.isin(windows.columns["source"].astype(str), ["edited", "drawn"])
    for number, name, width, height, reviewed in zip(
        *(table[column] for column in ("photo_id", "path", "width", "height", "reviewed")), strict=True
    ):
        own = (windows.columns["photo_id"] == number) & (by_hand | (reviewed == 1))
        if reviewed == 1 or own.any():
            photo, shapes = _photo(name, photos, path.parent), list(windows.shapes[own])
            yield Annotation(photo, (width, height), shapes, [], bool(reviewed == 1), int((own & ~by_hand).sum()))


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


def _from_coco(content: dict[str, Any], path: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    names, by_image = {each["id"]: str(each["name"]) for each in content["categories"]}, defaultdict(list)
    for each in content["annotations"]:
        by_image[each["image_id"]].append(each)
    used = {names[each["category_id"]] for each in content["annotations"]}
    if used and not any(_is_window(name, used) for name in used):
        raise InputError(f"{path} has no category named window. It has: {', '.join(sorted(used))}.")
    for image in content["images"]:
        photo = _photo(image["file_name"], photos, path.parent, path.resolve().parent.parent)
        annotation = Annotation(photo, (int(image["width"]), int(image["height"])))
        for each in by_image[image["id"]]:
            if _is_window(names[each["category_id"]], used):
                (annotation.unknown if each.get("iscrowd") else annotation.windows).append(_coco_shape(each))
        if by_image[image["id"]]:
            yield annotation
        else:
            skipped.add("photos with no label", None)


def _from_labelme(
    content: dict[str, Any], path: Path, photos: Path | None, names: set[str], skipped: Skipped
) -> Annotation:
    photo = _photo(content["imagePath"], photos, path.parent)
    embedded = not photo.is_file() and content.get("imageData")
    annotation = Annotation(
        base64.b64decode(embedded) if embedded else photo, (int(content["imageWidth"]), int(content["imageHeight"]))
    )
    for each in (each for each in content["shapes"] if _is_window(each["label"], names)):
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


def from_json(paths: list[Path], photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    """COCO files, and LabelMe's with one photo each."""
    contents, names = {}, set()
    try:
        for path in paths:
            contents[path] = json.loads(path.read_bytes())
            if "shapes" in contents[path]:
                names |= {each["label"] for each in contents[path]["shapes"]}
        if names and not any(_is_window(name, names) for name in names):
            raise InputError(f"No shape in {path.parent} is labelled window. There are: {', '.join(sorted(names))}.")
        for path, content in contents.items():
            if "shapes" in content:
                yield _from_labelme(content, path, photos, names, skipped)
            elif "annotations" in content or len(paths) == 1:
                yield from _from_coco(content, path, photos, skipped)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} cannot be read as COCO or LabelMe: {cause}.") from error


def _mask(path: Path) -> tuple[Array, Array]:
    """Windows, and what is unlabelled. In a mask with only two tones, the lighter one is window."""
    with PIL.Image.open(path) as file:
        values = np.asarray(file if file.mode in ("P", "I;16") else file.convert("L"))
        is_lossy = file.format in ("JPEG", "WEBP")
    tones = set(np.unique(values).tolist())
    if 1 in tones and tones <= {0, 1, 255}:
        return values == 1, values == 255
    extreme = np.mean((values < 32) | (values > 223))
    if len(tones - {0}) > 1 and not ((is_lossy or 255 in tones) and extreme > 0.9 and len(tones) > 20):
        raise InputError(f"{path} is not a window mask: those are 0 and 1 (255 for unlabelled), or black and white.")
    return values > max(tones) / 2, np.zeros(values.shape, bool)


def from_masks(folder: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    """A mask is named as its photo is, or with an ending such as `_mask`."""
    if not photos:
        raise InputError(
            f"{folder} has no COCO or LabelMe file. If it holds masks, name the folder of their photos too."
        )
    masks = find_photos([folder])
    if folder.resolve() == photos.resolve():
        named = [path for path in masks if MASK_ENDING.search(path.stem.lower())]
        masks = named or [path for path in masks if path.suffix.lower() == ".png"]
    taken = {path.resolve() for path in masks}
    by_name = {path.stem.lower(): path for path in find_photos([photos]) if path.resolve() not in taken}
    for path in masks:
        if not (photo := by_name.get(path.stem.lower()) or by_name.get(MASK_ENDING.sub("", path.stem.lower()))):
            skipped.add("masks with no photo", None)
            continue
        try:
            windows, unknown = _mask(path)
        except (OSError, PIL.Image.DecompressionBombError):
            skipped.add("unreadable masks", None)
            continue
        yield Annotation(photo, (windows.shape[1], windows.shape[0]), list(trace(windows)), list(trace(unknown)))
