"""A photo's window labels, whichever tool they come from."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...engine.arrays import Size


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


def is_window(name: str, names: set[str]) -> bool:
    """Whether a class is of windows, among the `names` of all that are used."""
    return len(names) == 1 or bool(re.search(r"(?<![a-z])windows?\d*$", name.lower().strip()))


def photo_at(name: str, *folders: Path | None) -> Path:
    """Labelling tools store paths from other machines, so the bare name is tried too."""
    path = Path(name.replace("\\", "/"))
    tried = [folder / part for folder in filter(None, folders) for part in (path, path.name, Path("images", path.name))]
    return next(filter(Path.is_file, tried), tried[0])
