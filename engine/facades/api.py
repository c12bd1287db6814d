"""From photos to windows: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..io.outputs import File, kept_for, writing
from ..io.photos.finding import find_photos
from ..io.provenance import back_up_if_edited, file_names, is_edited, record_provenance
from ..io.vector.reading import Vector, check_vector_path, vector_file
from .export.targets import Targets
from .pipeline import Job, model_name
from .progress import Stages, Tally
from .survey.derivation import derive
from .survey.layers import write_layers
from .survey.reading import Survey


def extract_windows(
    photos: File | Sequence[File],
    output: File | None = None,
    *,
    footprints: Vector | None = None,
    footprints_crs: str | None = None,
    track: File | None = None,
    clock_offset: str | float | None = None,
    camera_side: str | None = None,
    report: File | None = None,
    rectified: File | None = None,
    by: str = "photo",
    model: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    update: bool = False,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Finds the windows in street photos, and puts the photos and their buildings on the map.

    If a job with an output or a report is cancelled or killed, the same call goes on from where it was, and gives the
    same result.

    Args:
        photos: photos, and folders that hold them at any depth. One that cannot be used gets a `status`.
        output: a GeoPackage (`.gpkg`), COCO annotations (`.json`) or a table (`.csv`).
        footprints: polygons, as `PATH` or `PATH:LAYER`, which become the survey's buildings.
        footprints_crs: their CRS, if the file states none.
        track: a GPX file, on which the photos that have no position are placed by their times.
        clock_offset: how far the camera's clock is ahead of UTC, as `+02:00`, `-0:00:30` or seconds.
        camera_side: `front`, `right`, `back` or `left` of the direction of travel, for headings from the track.
        report: a self-contained `.html` page to write.
        rectified: a folder for a view of each wall from straight ahead.
        by: `photo` or `building`: what a row of the table is.
        model: a model folder, in place of the bundled model.
        device: `auto`, `cpu`, `cuda` or `mps`.
        overwrite: replace the outputs that exist. A GeoPackage that was edited is kept beside the new one.
        update: add to the GeoPackage if it exists, and keep all that a person did there. Other outputs are replaced.
        on_progress: called before the work and after each photo. An exception that it raises cancels the job.

    Returns:
        The job's figures, such as `windows`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    targets = Targets(output, report, rectified, by)
    sources = [photos] if isinstance(photos, str | PathLike) else photos
    paths = find_photos(sources, targets.rectified)
    job = Job(paths, footprints, footprints_crs, track, clock_offset, camera_side, model, device)
    inputs: list[File] = [*paths, vector_file(footprints or ""), track or ""]
    with targets.drafted(overwrite, inputs, update), TemporaryDirectory(prefix="mansard-") as scratch:
        main, draft = targets.output or targets.report, targets.geopackage
        is_stored = bool(draft and draft.exists())
        check_vector_path(draft or "")
        survey = Survey(draft if is_stored else None, main.parent if main else Path())
        stage = Stages(tally := Tally(len(paths)), 1 + targets.stages, on_progress)
        job.run(survey, kept_for(main) if main else Path(scratch, "kept"), tally, stage)
        if main and draft:
            with writing(main):
                is_untouched = not is_edited(draft)
                write_layers(draft, survey.layers.values())
                record_provenance(
                    draft, file_names(map(Path.resolve, map(Path, sources))), model_name(model), is_untouched
                )
        targets.export(survey, tally, stage)
        if main and draft and not is_stored:
            tally.notes.append(back_up_if_edited(main))
    return tally


def export_windows(
    geopackage: File,
    output: File | None = None,
    *,
    report: File | None = None,
    rectified: File | None = None,
    by: str = "photo",
    folder: File | None = None,
    overwrite: bool = False,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Writes COCO, a table, a report or rectified views from a survey, with its edits, assessments and grades.

    `folder` is where the photos' paths start, if not beside the GeoPackage. The rest is as for `extract_windows`.
    """
    targets = Targets(output, report, rectified, by)
    if targets.ending == ".gpkg":
        raise InputError(f"{geopackage} is a GeoPackage already. Export it as .json or .csv, or as a report.")
    derive(survey := Survey(Path(geopackage), Path(folder or Path(geopackage).parent)))
    (tally := Tally(0)).count(survey)
    with targets.drafted(overwrite, [geopackage]):
        targets.export(survey, tally, Stages(tally, targets.stages, on_progress))
    return tally
