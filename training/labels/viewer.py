"""Window labels from a survey that was reviewed in Mansard's viewer."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import shapely

from ...engine.errors import InputError
from .annotations import Annotation, stated_size
from .features import Layers
from .pairing import as_path, locate_photos
from .skipped import Skipped


def reviewed_part(
    annotation: Annotation, sources: Sequence[Any], is_reviewed: bool, skipped: Skipped
) -> Iterator[Annotation]:
    """A reviewed photo counts whole. Of any other, only the windows that were edited or drawn count."""
    own = [shape for shape, source in zip(annotation.windows, sources, strict=True) if source != "model"]
    if is_reviewed:
        yield replace(annotation, accepted=len(sources) - len(own))
    elif own:
        yield replace(annotation, windows=own, is_complete=False)
    else:
        skipped.add("photos that nobody has reviewed", None)


def from_viewer(path: Path, photos: Path | None, skipped: Skipped) -> Iterator[Annotation]:
    layers = Layers(path)
    if not (layers.fields("photos") >= {"photo_id", "path"} and layers.fields("windows") >= {"photo_id", "source"}):
        raise InputError(f"{path} is not a result of mansard windows: it lacks the layer photos or windows.")
    table, windows = layers.features("photos").columns, layers.features("windows")
    files = locate_photos(dict(enumerate(map(as_path, table["path"]))), [path.parent], photos)
    for row, number in enumerate(table["photo_id"]):
        width, height, reviewed = (
            table[name][row] if name in table else None for name in ("width", "height", "reviewed")
        )
        own = (windows.columns["photo_id"] == number) & shapely.is_geometry(windows.shapes)
        annotation = Annotation(files.get(row), stated_size(width, height), list(windows.shapes[own]))
        yield from reviewed_part(annotation, list(windows.columns["source"][own]), bool(reviewed == 1), skipped)
