"""From rasters to roof layers: what the command line, the Python API and the plugin all call."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import shapely

from ..errors import InputError
from ..frames import polygons_in
from ..io.outputs import File, check_not_input, drafting, kept_for, revising
from ..io.provenance import back_up_if_edited, is_edited
from ..io.vector import geopackage
from ..io.vector.edits import apply_edits
from ..io.vector.reading import Area, Vector, check_vector_path
from .detail import Detail
from .inputs import RoofInputs, listed
from .job import Report, RoofJob, open_files
from .pipeline import Step
from .progress import Progress
from .provenance import record_run
from .storage.schema import ROOF_LAYERS
from .types import Roof
from .update.planning import plan_update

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


@contextmanager
def _job(inputs: RoofInputs, output: Path, draft: Path) -> Iterator[RoofJob]:
    with open_files(inputs, draft.parent) as (mosaic, elevation):
        check_not_input(output, mosaic.parts())
        yield (job := RoofJob(inputs, mosaic, elevation, kept_for(output)))
        job.progress.notes += job.tables.remarks()


def _write(output: Path, inputs: RoofInputs, overwrite: bool, report: Report) -> Progress:
    with drafting(output, overwrite, inputs.files()) as draft, _job(inputs, output, draft) as job:
        with job.running(report) as steps:
            for batch in _batches(steps):
                geopackage.append(draft, ROOF_LAYERS, job.tables(*batch), job.mosaic.crs)
        record_run(draft, output, inputs, job.mosaic)
        job.progress.notes.append(back_up_if_edited(output))
    return job.progress


def _update(output: Path, inputs: RoofInputs, report: Report) -> Progress:
    with revising(output, inputs.files()) as draft, _job(inputs, output.resolve(), draft) as job:
        was_edited = is_edited(draft)
        apply_edits(draft, plan_update(draft, job, report)[-1])
        record_run(draft, output, inputs, job.mosaic, unedited=not was_edited)
    return job.progress


def vectorize_roofs(
    rasters: File | Sequence[File],
    output: File,
    *,
    footprints: Vector | None = None,
    footprints_crs: str | None = None,
    area: Area | None = None,
    elevation: File | Sequence[File] | None = None,
    detail: Detail | str = Detail.MAIN,
    bands: Sequence[int] | None = None,
    stretch: Sequence[float] | None = None,
    crs: str | None = None,
    pixel_size: float | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    overwrite: bool = False,
    update: bool = False,
    report: Callable[[Progress], None] = lambda progress: None,
) -> Progress:
    """Writes the roofs that the rasters show to a GeoPackage, in the first raster's CRS.

    If the job is cancelled or killed, the same call goes on from where it was, and gives the same result.

    Args:
        rasters: one georeferenced raster or adjoining ones: files, folders, wildcards or zips.
        output: a `.gpkg` file. It appears only when the job is complete.
        footprints: polygons, as `PATH` or `PATH:LAYER`, that say which buildings exist. Their attributes carry over.
            A shift of up to 5 m that they have in common is allowed for.
        footprints_crs: the footprints' CRS, if they have none or a wrong one.
        area: polygons as for `footprints`, or (west, south, east, north) or a shapely shape in the output's CRS.
            Buildings whose middle is inside come out whole.
        elevation: surface models, LAS or LAZ files, or folders of them, which give pitches and heights.
        detail: `outline`, `main` or `fine`.
        bands: the red, green and blue bands, or one grey band, counted from 1.
        stretch: the values of black and of white, and perhaps a gamma, in place of the automatic stretch.
        crs: the rasters' CRS, such as `EPSG:32631`, if they have none or a wrong one.
        pixel_size: the metres of a pixel, for a picture with no CRS. The layers are then in the picture's units.
        model: a model folder, in place of the bundled models.
        device: `auto`, `cpu`, `cuda` or `mps`.
        scheduler: the address of a Dask scheduler, whose workers then do the blocks.
        overwrite: replace `output` if it exists. One that has been edited is kept beside it as a backup.
        update: merge the roofs into `output` if it exists. Unreviewed roofs are replaced; a person's work stays.
        report: called before the work and then often. An exception that it raises cancels the job.

    Returns:
        The job's figures, such as `buildings`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    if (path := Path(output)).suffix.lower() != ".gpkg":
        raise InputError(f"Roofs are written as a GeoPackage, so the output must end in .gpkg, unlike {output}.")
    check_vector_path(output)
    if update and overwrite:
        raise InputError("Choose one of --update, which keeps your work in the file, and --overwrite.")
    if path.is_file() and not (update or overwrite):
        raise InputError(f"{output} exists. Add to it with --update, replace it with --overwrite, or choose another.")
    inputs = RoofInputs(
        rasters=listed(rasters),
        footprints=footprints,
        footprints_crs=footprints_crs,
        area=area,
        elevation=listed(elevation),
        detail=Detail(detail),
        bands=bands,
        stretch=stretch,
        crs=crs,
        pixel_size=pixel_size,
        model=model,
        device=device,
        scheduler=scheduler,
    )
    if update and path.exists():
        return _update(path, inputs, report)
    return _write(path, inputs, overwrite, report)
