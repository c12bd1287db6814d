"""From rasters to roof layers: what the command line, the Python API and the plugin all call."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import shapely
import torch

from ..errors import InputError
from ..frames import polygons_in
from ..io.outputs import File, check_not_input, drafting, kept_for
from ..io.provenance import back_up_if_edited
from ..io.raster.mosaic import open_mosaic
from ..io.vector import geopackage
from ..io.vector.reading import Area, Vector, check_vector_path, vector_file
from .detail import Detail
from .export.schema import ROOF_LAYERS
from .job import RoofJob
from .models import load_roof_models
from .pipeline import Step
from .progress import Progress
from .provenance import record_run
from .types import Roof

ROOFS_PER_WRITE = 2000
"""Opening the GeoPackage takes as long as writing some hundred buildings."""


def _batches(steps: Iterator[Step]) -> Iterator[tuple[list[Roof], shapely.Geometry]]:
    """Roofs and coverage, many blocks at a time. There is always a last batch, if only an empty one."""
    roofs: list[Roof] = []
    coverage: list[shapely.Geometry] = []
    for step in steps:
        roofs += step.roofs
        coverage += list(polygons_in(step.coverage))
        if len(roofs) + len(coverage) >= ROOFS_PER_WRITE:
            yield roofs, shapely.GeometryCollection(coverage)
            roofs, coverage = [], []
    yield roofs, shapely.GeometryCollection(coverage)


def vectorize_roofs(
    rasters: File | Sequence[File],
    output: File,
    *,
    footprints: Vector | None = None,
    area: Area | None = None,
    detail: Detail | str = Detail.MAIN,
    bands: Sequence[int] | None = None,
    crs: str | None = None,
    pixel_size: float | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    overwrite: bool = False,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Writes the roofs that the rasters show to a GeoPackage, in the first raster's CRS.

    If the job is cancelled or killed, the same call goes on from where it was, and gives the same result.

    Args:
        rasters: one georeferenced raster, or adjoining ones.
        output: a `.gpkg` file. It appears only when the job is complete.
        footprints: polygons, as `PATH` or `PATH:LAYER`, that say which buildings exist. Their attributes carry over.
        area: polygons as for `footprints`, or (west, south, east, north) or a shapely shape in the output's CRS.
            Buildings whose middle is inside come out whole.
        detail: `outline`, `main` or `fine`.
        bands: the red, green and blue bands, or one grey band, counted from 1.
        crs: the rasters' CRS, such as `EPSG:32631`, if they have none or a wrong one.
        pixel_size: the metres of a pixel, for a picture with no CRS. The layers are then in the picture's units.
        model: a model folder, in place of the bundled models.
        device: `auto`, `cpu`, `cuda` or `mps`.
        scheduler: the address of a Dask scheduler, whose workers then do the blocks.
        overwrite: replace `output` if it exists. One that has been edited is kept beside it as a backup.
        report: called before the work and then often. An exception that it raises cancels the job.

    Returns:
        The job's figures, such as `buildings`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    paths = [rasters] if isinstance(rasters, str | PathLike) else list(rasters)
    if Path(output).suffix.lower() != ".gpkg":
        raise InputError(f"Roofs are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    check_vector_path(output)
    vectors = [vector_file(vector) for vector in (footprints, area) if isinstance(vector, str | PathLike)]
    with (
        drafting(Path(output), overwrite, [*paths, *vectors]) as draft,
        open_mosaic(paths, bands, crs, pixel_size, draft.parent) as mosaic,
    ):
        check_not_input(Path(output), mosaic.parts())
        models = load_roof_models(model, device)
        job = RoofJob(mosaic, models, area, footprints, Detail(detail), kept_for(Path(output)))
        with job.processor.executor(scheduler, device) as executor:
            if scheduler:
                job.progress.workers = executor.size
                job.progress.estimated_seconds *= torch.get_num_threads() / executor.size
            for batch in _batches(job.run(executor, report)):
                geopackage.append(draft, ROOF_LAYERS, job.tables(*batch), mosaic.crs)
        record_run(draft, Path(output), mosaic, models, Detail(detail))
        job.progress.backup_remark = back_up_if_edited(Path(output))
    return job.progress
