"""Finds the photos in folders."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ...errors import InputError

ENDINGS = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif"}
OTHER_ENDINGS = {".dng", ".arw", ".cr2", ".cr3", ".nef", ".orf", ".raf", ".rw2", ".avif", ".jxl", ".insp"}
"""Of photos that cannot be read. They get a status, unless the camera has saved a readable one beside them."""
SYSTEM_NAMES = ".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"


def _in_counting_order(path: Path) -> list[str]:
    """The ending counts last, so that `a.jpg` comes before its copy `a (1).jpg`."""
    parts = *path.parent.parts, path.stem, path.suffix
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in parts]


def _inside(folder: Path, skipped: Path | None) -> list[Path]:
    """A folder that cannot be listed is returned like a photo, so that it gets a status."""
    found: list[Path] = []
    seen = {os.path.realpath(skipped)} if skipped else set()
    for top, folders, names in os.walk(folder, onerror=lambda e: found.append(Path(e.filename)), followlinks=True):
        seen.add(os.path.realpath(top))
        visible = sorted(name for name in folders if not name.startswith(SYSTEM_NAMES))
        folders[:] = [name for name in visible if os.path.realpath(Path(top, name)) not in seen]
        files = [Path(top, name) for name in names if name[0] != "."]
        readable = [file for file in files if file.suffix.lower() in ENDINGS]
        stems = {file.stem for file in readable}
        others = [file for file in files if file.suffix.lower() in OTHER_ENDINGS and file.stem not in stems]
        found.extend(readable + others)
    return sorted(found, key=_in_counting_order)


def find_photos(sources: Iterable[str | os.PathLike[str]], skipped: Path | None = None) -> list[Path]:
    """The files named and the photos at any depth in the folders named, each once. `skipped` is a subfolder."""
    found: dict[str, Path] = {}
    for source in sources:
        if not os.path.exists(source):
            raise InputError(f"There is no file or folder {source}.")
        for path in _inside(Path(source), skipped) if os.path.isdir(source) else [Path(source)]:
            found.setdefault(os.path.realpath(path), path)
    if not found:
        raise InputError("No photo was found. Mansard reads JPEG, PNG, TIFF, WebP and HEIC files.")
    return list(found.values())
