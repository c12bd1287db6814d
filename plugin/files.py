"""Names for new files, scratch folders, and what to say when the disk refuses."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from shutil import rmtree
from tempfile import gettempdir, mkdtemp
from traceback import clear_frames

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer

from .common import PluginError, home


def unwritable(path: Path, log: str = "") -> PluginError:
    return PluginError(f"{path} cannot be written. Is it read-only, or the disk full?", log)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(path, str(error)) from error


@contextmanager
def scratch() -> Iterator[Path]:
    with writing(Path(gettempdir())):
        folder = Path(mkdtemp(prefix="mansard-"))
    try:
        yield folder
    except Exception as error:
        # The traceback's variables hold files open, and Windows cannot delete those.
        clear_frames(error.__traceback__)
        raise
    finally:
        rmtree(folder, ignore_errors=True)


def numbered(name: str) -> Iterator[str]:
    """The name, and then "name (2)", "name (3)" and so on."""
    yield name
    yield from (f"{name} ({number})" for number in count(2))


def free_geopackage(folder: Path, name: str) -> Path:
    return next(path for each in numbered(name) if not (path := folder / f"{each}.gpkg").exists())


def results_folder() -> Path:
    """The project's, or else Mansard's own. Never a temporary one: verdicts are work."""
    return Path(QgsProject.instance().homePath() or home() / "results")


def new_output(name: str = "roofs") -> Path:
    return free_geopackage(results_folder(), f"{name} {datetime.now():%Y-%m-%d %H%M}")


def file_of(layer: QgsMapLayer) -> Path:
    return Path(os.path.abspath(layer.source().split("|")[0]))


def is_in_project(path: Path) -> bool:
    return any(file_of(layer) == Path(os.path.abspath(path)) for layer in QgsProject.instance().mapLayers().values())


def open_layer(path: Path, role: str) -> QgsVectorLayer:
    layer = QgsVectorLayer(f"{path}|layername={role}", role, "ogr")
    if not layer.isValid():
        raise PluginError(f"{path.name} has no layer {role}, so it is not a result of Mansard, or it has moved.")
    return layer
