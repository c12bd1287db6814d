"""Window labels from a folder of masks."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.frames import trace
from ...engine.io.photos.finding import find_photos
from .annotations import Annotation
from .skipped import Skipped

MASK_ENDING = re.compile(r"[-_. ](mask|label|seg|gt)s?$")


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
