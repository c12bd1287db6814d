"""Zip files, whose members GDAL reads without unpacking them."""

import os
import re
from zipfile import is_zipfile

from pyogrio import vsi_listtree

from ..errors import InputError


def is_zip(path: str) -> bool:
    return path.lower().endswith(".zip") and os.path.isfile(path)


def is_hidden(relative_path: str) -> bool:
    """Mansard's work folders are, and the copies that macOS puts beside each file."""
    return any(part.startswith((".", "__MACOSX")) for part in relative_path.replace("\\", "/").split("/"))


def zip_members(path: str) -> list[str]:
    """GDAL's paths of the files in a zip, at any depth."""
    if not is_zipfile(path):
        raise InputError(f"{path} cannot be read: it is cut short or damaged. Copy it again.")
    root = f"/vsizip/{{{os.path.abspath(path)}}}/"
    # Python and GDAL decode some names differently.
    return sorted(name for name in vsi_listtree(root) if not is_hidden(name.removeprefix(root)))


def outer_file(path: str) -> str:
    """The zip that holds one of its members. Any other path stays as it is."""
    return member[1] if (member := re.match(r"/vsizip/\{(.*)\}/", path)) else path
