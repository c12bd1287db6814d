"""Window labels from a folder of masks."""

import re
from pathlib import Path

import numpy as np
import PIL.Image

from ...engine.errors import InputError
from ...engine.frames import trace
from ...engine.io.photos.finding import find_photos
from .annotations import Annotation
from .pairing import paired
from .skipped import Skipped

MASK_ENDING = re.compile(r"[-_. ](mask|label|seg|gt)s?$", re.IGNORECASE)


def _read(path: Path, photo: Path) -> tuple[Annotation, set[int]]:
    """A mask, and its tones. In one with only two tones, the lighter is window."""
    with PIL.Image.open(path) as file:
        values = np.asarray(file if file.mode in ("P", "I;16") else file.convert("L"))
        is_lossy, size = file.format in ("JPEG", "WEBP"), file.size
    tones = set(np.unique(values).tolist())
    if 1 in tones and tones <= {0, 1, 255}:
        return Annotation(photo, size, list(trace(values == 1)), list(trace(values == 255))), tones
    extreme = np.mean((values < 32) | (values > 223))
    if len(tones - {0}) > 1 and not ((is_lossy or 255 in tones) and extreme > 0.9 and len(tones) > 20):
        raise InputError(f"{path} is not a window mask: those are 0 and 1 (255 for unlabelled), or black and white.")
    return Annotation(photo, size, list(trace(values > max(tones) / 2))), tones


def from_masks(folder: Path, photos: Path | None, skipped: Skipped) -> list[Annotation]:
    """A mask is named as its photo is, or with an ending such as `_mask`."""
    if not photos:
        raise InputError(
            f"{folder} has no COCO or LabelMe file. If it holds masks, name the folder of their photos too."
        )
    masks = find_photos([folder])
    if folder.resolve() == photos.resolve():
        named = [path for path in masks if MASK_ENDING.search(path.stem)]
        masks = named or [path for path in masks if path.suffix.lower() == ".png"]
    taken = {path.resolve() for path in masks}
    others = [path for path in find_photos([photos]) if path.resolve() not in taken]
    pairs, read = paired(masks, others, lambda path: MASK_ENDING.sub("", path.stem)), []
    for path in masks:
        if path not in pairs:
            skipped.add("masks with no photo of their own", None)
            continue
        try:
            read.append(_read(path, pairs[path]))
        except (OSError, PIL.Image.DecompressionBombError):
            skipped.add("unreadable masks", None)
    # In a set where 1 is window, 255 is unlabelled even in a mask that has no window.
    if any(1 in tones and tones <= {0, 1, 255} for _, tones in read):
        for annotation, tones in read:
            if tones <= {0, 255}:
                annotation.windows, annotation.unknown = [], annotation.windows
    return [annotation for annotation, _ in read]
