"""Window labels from a survey that was reviewed in Mansard's viewer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...engine.errors import InputError
from .annotations import Annotation, photo_at
from .features import Layers


def from_viewer(path: Path, photos: Path | None) -> Iterator[Annotation]:
    """A reviewed photo counts whole. Of any other, only the windows that were edited or drawn count."""
    layers = Layers(path)
    if not (layers.fields("photos") >= {"photo_id", "path"} and layers.fields("windows") >= {"photo_id", "source"}):
        raise InputError(f"{path} is not a result of mansard windows: it lacks the layer photos or windows.")
    table, windows = layers.features("photos").columns, layers.features("windows")
    by_hand = np.isin(windows.columns["source"].astype(str), ["edited", "drawn"])
    for number, name, width, height, reviewed in zip(
        *(table[column] for column in ("photo_id", "path", "width", "height", "reviewed")), strict=True
    ):
        own = (windows.columns["photo_id"] == number) & (by_hand | (reviewed == 1))
        if reviewed == 1 or own.any():
            photo, shapes = photo_at(name, photos, path.parent), list(windows.shapes[own])
            yield Annotation(photo, (width, height), shapes, [], bool(reviewed == 1), int((own & ~by_hand).sum()))
