"""Folders, and zip files, whose members GDAL reads without unpacking them."""

import os
import re
import zipfile
from pathlib import Path

from pyogrio import vsi_listtree

from ..errors import InputError

MEMBER = re.compile(r"/vsizip/\{(.*?\.zip)\}/(.*)", re.IGNORECASE)


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip") and os.path.isfile(path)


def _is_hidden(relative_path: str) -> bool:
    """Mansard's work folders are, and the copies that macOS puts beside each file."""
    return any(part.startswith((".", "__MACOSX")) for part in relative_path.replace("\\", "/").split("/"))


def _zip_members(path: str) -> list[str]:
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} cannot be read: it is cut short or damaged. Copy it again.")
    root = f"/vsizip/{{{os.path.abspath(path)}}}/"
    try:
        # Python and GDAL decode some names differently.
        members = vsi_listtree(root)
    except OSError:
        # GDAL takes a zip of one file for that file, and so does not list it.
        with zipfile.ZipFile(path) as archive:
            members = [root + name for name in archive.namelist()]
    return sorted(name for name in members if not _is_hidden(name.removeprefix(root)))


def files_in(path: str) -> list[str]:
    """GDAL's paths of the files in a folder or a zip, at any depth. Any other file stands for itself."""
    if not os.path.isdir(path):
        return _zip_members(path) if is_zip(path) else [path]
    files = (file for file in Path(path).rglob("*") if file.is_file())
    return sorted(str(file) for file in files if not _is_hidden(str(file.relative_to(path))))


def outer_file(path: str) -> str:
    """The zip that holds one of its members. Any other path stays as it is."""
    return member[1] if (member := MEMBER.match(path)) else path


def located(path: str) -> Path | zipfile.Path:
    """A file on a disk or in a zip, for Python to read."""
    return zipfile.Path(*member.groups()) if (member := MEMBER.match(path)) else Path(path)


def size_of(file: Path | zipfile.Path) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size
