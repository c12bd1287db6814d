"""Finds the photos that labels name. Labelling tools store paths from other machines."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from ...engine.errors import InputError
from ...engine.io.photos.finding import find_photos

Key = TypeVar("Key")
UPLOAD_PREFIX = re.compile("^[0-9a-f]{8}-")
"""What Label Studio puts before the name of a photo."""


def _likeness(one: Path, other: Path) -> tuple[int, int]:
    """How many of two paths' last folders agree, and how many they share anywhere."""
    own, theirs = ([part.lower() for part in reversed(path.parts[:-1])] for path in (one, other))
    return sum(takewhile(bool, map(str.__eq__, own, theirs))), len({*own} & {*theirs})


def _likeliest(path: Path, others: Iterable[Path]) -> Path | None:
    """None if two are as likely."""
    ranked = sorted((_likeness(path, other), other) for other in others)
    return ranked[-1][1] if ranked and (len(ranked) == 1 or ranked[-1][0] > ranked[-2][0]) else None


def paired(labels: Iterable[Path], photos: Iterable[Path], name_of: Callable[[Path], str]) -> dict[Path, Path]:
    """Pairs paths with photos of the same name. Where a name repeats, each must be the other's best match by folder."""
    groups = defaultdict[str, tuple[set[Path], set[Path]]](lambda: (set(), set()))
    for side, paths in enumerate((labels, photos)):
        for path in paths:
            groups[name_of(path).lower()][side].add(path)
    return {
        label: photo
        for own, theirs in groups.values()
        for label in own
        if (photo := _likeliest(label, theirs)) and _likeliest(photo, own) == label
    }


def as_path(name: object) -> Path:
    return Path(str(name).replace("\\", "/"))


def locate_photos(names: Mapping[Key, Path], folders: list[Path], photos: Path | None) -> dict[Key, Path]:
    """Looks for each name from `photos` and the `folders`, and then at any depth in `photos` and their `images`."""
    starts = [*filter(None, [photos]), *folders]
    found = {key: start / name for start in reversed(starts) for key, name in names.items() if (start / name).is_file()}
    taken, lost = {path.resolve() for path in found.values()}, {key: names[key] for key in names if key not in found}
    bare = [path for folder in folders for name in lost.values() if (path := folder / name.name).is_file()]
    for place in [photos] if photos else [], *([folder / "images"] for folder in folders), bare:
        with suppress(InputError):
            files = [path for path in find_photos(place if lost else []) if path.resolve() not in taken]
            pairs = paired(lost.values(), files, lambda path: UPLOAD_PREFIX.sub("", path.name))
            found |= {key: pairs[lost.pop(key)] for key in list(lost) if lost[key] in pairs}
            taken |= {path.resolve() for path in pairs.values()}
    return found
