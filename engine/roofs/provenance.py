"""Records in a roofs GeoPackage which imagery, model and options made it."""

import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ..io.provenance import file_names, record_provenance
from ..io.raster.mosaic import Mosaic
from ..modeling.cards import model_name
from ..modeling.model_files import folder_with
from .inputs import RoofInputs


def _relative(paths: tuple[str, ...], folder: Path) -> list[str]:
    """Those that are files on the folder's drive. A URL may hold a key."""
    found = []
    for path in filter(os.path.exists, paths):
        with suppress(ValueError):
            found.append(Path(os.path.relpath(path, folder)).as_posix())
    return found


def record_run(draft: Path, output: Path, inputs: RoofInputs, mosaic: Mosaic, unedited: bool = True) -> None:
    """In the `draft` that is to become `output`."""
    own = Path(inputs.model) if inputs.model else None
    folders = dict.fromkeys(folder_with(role, own) for role in ("finder", "reader"))
    rasters = asdict(mosaic.rasters) | {"paths": _relative(mosaic.rasters.paths, output.parent)}
    imagery, model = file_names([*mosaic.rasters.paths, *inputs.elevation]), ", ".join(map(model_name, folders))
    record_provenance(draft, imagery, model, unedited, rasters=rasters, detail=inputs.detail.value)
