"""The raster files that the user's arguments stand for: files, folders, wildcards and zips."""

import glob
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from rasterio.enums import ColorInterp

from ...errors import InputError
from ..archives import files_in, is_zip
from .band_names import RGB, colours_named
from .files import ENVI_DATA, Files, NotImageryError
from .source import Source
from .vrt import stack

RASTERS = (
    *(".tif", ".tiff", ".jp2", ".j2k", ".png", ".jpg", ".jpeg", ".webp", ".bmp"),
    *(".img", ".bsq", ".bil", ".bip", ".ntf", ".ers", ".ecw", ".sid"),
)
SIDECARS = ".tfw", ".jgw", ".pgw", ".j2w", ".wld", ".prj", ".aux", ".aux.xml", ".ovr", ".msk", ".hdr", ".imd", ".rpb"


def _rasters_among(paths: Iterable[str]) -> list[str]:
    """A VRT beside other rasters is mostly their mosaic, and would hold them twice."""
    paths = [name for path in sorted(paths) for name in files_in(path)]
    described = {path[:-4] for path in paths if path.lower().endswith(".hdr")}

    def is_raster(path: str) -> bool:
        stem, suffix = os.path.splitext(path)
        is_envi = suffix.lower() in ENVI_DATA and bool({path, stem} & described)
        return is_envi or suffix.lower() in RASTERS

    return list(filter(is_raster, paths)) or [path for path in paths if path.lower().endswith(".vrt")]


def _found_by(path: str) -> list[str] | None:
    """None if it is a raster's own name."""
    if os.path.isdir(path):
        # Some formats, such as Esri's grid and Zarr, are a folder.
        return None if {"hdr.adf", ".zarray", ".zgroup"} & set(os.listdir(path)) else _rasters_among(files_in(path))
    if is_zip(path):
        return _rasters_among([path])
    if os.path.exists(path) or glob.escape(path) == path or ":" in path[2:] or path.startswith("/vsi"):
        return None
    matches = glob.glob(path, recursive=True)
    return _rasters_among({name for each in matches for name in files_in(each)})


def _raster_files(paths: Sequence[str]) -> dict[str, bool]:
    """Each file once and in order, and whether the user named it."""
    files: dict[str, bool] = {}
    for path in [path for path in paths if not path.lower().endswith(SIDECARS)] or paths:
        if (found := _found_by(path)) == []:
            kinds = "GeoTIFF, JPEG 2000, PNG, JPEG, Imagine, ENVI or VRT"
            raise InputError(f"There is no raster in {path}: no {kinds} file. Name a file of another kind by itself.")
        files |= {name: files.get(name, False) for name in found} if found else {path: True}
    return files


def _pictures(paths: Sequence[str], files: Files, bands: Sequence[int] | None) -> dict[str, list[str]]:
    """The rasters to open, and the files of each. Three or more single bands on one grid are one picture's bands."""
    if len(paths) < 3 or (bands and len(bands) == 1):
        return {path: [path] for path in paths}
    grids: dict[object, list[str]] = defaultdict(list)
    for path in paths:
        with files.reading(path) as dataset:
            is_band = dataset.count == 1 and dataset.colorinterp[0] != ColorInterp.palette
            is_placed = not dataset.transform.is_identity
            grids[(dataset.shape, dataset.transform, dataset.dtypes) if is_band and is_placed else path].append(path)
    stacks = {group[0]: _stacked(group, files, bands) for group in grids.values() if len(group) >= 3}
    groups = {group[0]: group for group in grids.values() if group[0] in stacks}
    later = {path for group in groups.values() for path in group[1:]}
    return {stacks.get(path, path): groups.get(path, [path]) for path in paths if path not in later}


def _stacked(paths: list[str], files: Files, bands: Sequence[int] | None) -> str:
    descriptions = []
    for path in paths:
        with files.reading(path) as dataset:
            descriptions.append(f"{dataset.descriptions[0] or ''} {dataset.colorinterp[0].name}")
    names = [PurePath(path).stem for path in paths]
    stated = map(colours_named, [descriptions, names, [PurePath(path).parent.name for path in paths]])
    colours = next((each for each in stated if set(RGB) <= set(each)), [])
    if not (colours or bands):
        raise InputError(
            f"{', '.join(names)} are bands of one picture, and their names do not say which are red, green and blue. "
            "Give the places of those in this list, as with --bands 3,2,1; or --bands 1 to read each file as grey."
        )
    return files.add_vrt("+".join(names), stack(paths, colours or [None] * len(paths), files))


def open_sources(
    given: Sequence[str], files: Files, bands: Sequence[int] | None, supplied: tuple[str | None, float | None]
) -> tuple[list[Source], list[str], list[str]]:
    """The sources, their files, and the files of a folder or a zip that are left out as no imagery."""
    is_named, sources, paths, refusals = _raster_files(given), list[Source](), [], {}
    for path, parts in _pictures(list(is_named), files, bands).items():
        try:
            sources.append(Source(path, files, bands, supplied, sources[0].map if sources else None))
            paths += parts
        except NotImageryError as error:
            if is_named[parts[0]]:
                raise
            refusals[path] = error
    if not sources:
        raise next(iter(refusals.values()), InputError("Give at least one raster."))
    return sources, paths, list(refusals)
