"""A GeoPackage's metadata says what made it, and holds a checksum that tells whether anyone has edited it since."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable
from configparser import ConfigParser
from contextlib import closing
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import pyogrio
import pyogrio.raw
from pyogrio.errors import DataLayerError, DataSourceError

from .outputs import File, back_up

KEYS = {"imagery": "MANSARD_IMAGERY", "model": "MANSARD_MODEL", "version": "MANSARD_VERSION"}
CHECKSUM, OPTIONS = "MANSARD_CHECKSUM", "MANSARD_OPTIONS"
CONTENT = re.compile(r'(CREATE TABLE|CREATE VIEW|INSERT INTO) (?!"?(gpkg_|rtree_|sqlite_))')
"""What the checksum covers: all tables but GDAL's bookkeeping, which changes when a file is only viewed."""
NAMES_SHOWN = 10


def version() -> str:
    (metadata := ConfigParser()).read(Path(__file__).parents[2] / "metadata.txt", "utf-8")
    return metadata["general"]["version"]


def file_names(paths: Iterable[File]) -> str:
    """Without folders, and without a URL's password or query, since outputs are passed on."""
    names = [PurePath(re.sub(r"://[^/]*@|\?.*", "/", str(path))).name for path in paths]
    return ", ".join(names[:NAMES_SHOWN]) + f" and {len(names) - NAMES_SHOWN} more" * (len(names) > NAMES_SHOWN)


def read_metadata(path: Path) -> dict[str, str]:
    """That of the first layer, or of the one that was first before another tool reordered them.

    A data set's own metadata would make GDAL leave an .aux.xml beside it at every read.
    """
    layers = (pyogrio.read_info(path, layer=name)["layer_metadata"] or {} for name, _ in pyogrio.list_layers(path))
    return next((metadata for metadata in layers if KEYS["version"] in metadata), {})


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
        for statement in filter(CONTENT.match, database.iterdump()):
            digest.update(statement.encode())
    return digest.hexdigest()


def read_provenance(path: Path) -> dict[str, str]:
    """The `imagery`, `model` and `version` that made a GeoPackage. One from 0.3.0 or earlier has none of them."""
    metadata = read_metadata(path)
    return {name: metadata[key] for name, key in KEYS.items() if key in metadata}


def read_options(path: Path) -> dict[str, Any]:
    """The options that the last run recorded, if any."""
    return dict(json.loads(read_metadata(path).get(OPTIONS, "{}")))


def record_provenance(path: Path, imagery: str, model: str, unedited: bool = True, **options: Any) -> None:
    """Adds to what earlier runs recorded. Call it last, and with `unedited` only if the file holds no person's work."""
    metadata = read_metadata(path)
    for key, value in zip(KEYS.values(), (imagery, model, version()), strict=True):
        metadata[key] = "; ".join(dict.fromkeys(filter(None, [*metadata.get(key, "").split("; "), value])))
    metadata[OPTIONS] = json.dumps(options)
    metadata[CHECKSUM] = _checksum(path) if unedited else ""
    layer, kind = pyogrio.list_layers(path)[0]
    try:
        pyogrio.raw.write(
            path,
            np.empty(0, object),
            [],
            [],
            layer=layer,
            driver="GPKG",
            geometry_type=kind,
            crs="EPSG:4326",
            append=True,
            layer_metadata=metadata,
        )
    except (DataSourceError, DataLayerError) as error:
        raise OSError(str(error)) from error


def is_edited(path: Path) -> bool:
    """Whether a file may hold a person's work: it is a GeoPackage, and not provably just as a run left it."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if file.read(6) != b"SQLite":
            return False
    try:
        return read_metadata(path).get(CHECKSUM) != _checksum(path)
    except (DataSourceError, DataLayerError, sqlite3.Error):
        return True


def back_up_if_edited(output: Path) -> str:
    """Call it just before `output` is overwritten. Returns a sentence for the user, if a copy was kept."""
    return f"The old file may hold edits, so it is kept as {back_up(output).name}." if is_edited(output) else ""
