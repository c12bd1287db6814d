"""A photo's window labels, whichever tool they come from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.arrays import Array, Size
from ...engine.errors import InputError
from .skipped import Skipped

NO_WINDOW = re.compile(
    r"\b(no|non|not|without) ?window"
    r"|windows? ?(sill|ledge|lintel|frame|shutter|blind|box|guard|grille|pane|glass|mullion|surround|trim)(e?s)?$"
)
"""What lies beside a window or is a part of one."""
FARTHEST_PX = 1e6


@dataclass
class Annotation:
    photo: Path | bytes | None
    """None if it was not found."""
    size: Size | None
    """Of the upright picture in whose pixels the shapes are. None for the photo's own."""
    windows: list[Any] = field(default_factory=list)
    """None for a window whose place is not known."""
    unknown: list[Any] = field(default_factory=list)
    is_complete: bool = True
    """Otherwise nothing is known of the photo but its `windows`."""
    accepted: int = 0
    """How many of the windows are as a model drew them."""


def _is_window(name: str) -> bool:
    words = " ".join(re.findall("[A-Z]?[a-z]+|[A-Z]+", name)).lower()
    return "window" in words and not NO_WINDOW.search(words)


def window_classes(names: Iterable[str], source: Path, skipped: Skipped) -> set[str]:
    """Of the classes of all shapes, those that have window in their name, or else the only one."""
    used = set(names := list(names))
    classes = used if len(used) == 1 else set(filter(_is_window, used))
    if used and not classes:
        raise InputError(f"{source} has no category named window. It has: {', '.join(sorted(used))}.")
    for name in names:
        if name not in classes:
            skipped.add(f"of the class {name}", None)
    return classes


def numbers(values: Any) -> Array | None:
    """Coordinates, which may be written as text. None if one is missing or infinite."""
    found = np.array(values, float)
    return found if (abs(found) < FARTHEST_PX).all() else None


def stated_size(width: Any, height: Any) -> Size | None:
    size = numbers([width or None, height or None])
    return (round(size[0]), round(size[1])) if size is not None and size.min() >= 1 else None
