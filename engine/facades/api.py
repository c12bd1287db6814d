"""From photos to windows: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import InputError
from ..io.outputs import File, kept_for, writing
from ..io.photos.reading import captures_of, find_photos
from ..io.vector.reading import Vector, check_vector_path, vector_file
from .export.targets import TABLES, Targets
from .geometry.wall_matching import Walls, ground_in_view
from .pipeline import write_layers
from .predictions import open_cache, photo_predictions
from .predictor import load_window_predictor
from .progress import Stages, Tally
from .survey.reading import Survey


def extract_windows(
    photos: File | Sequence[File],
    output: File | None = None,
    *,
    footprints: Vector | None = None,
    report: File | None = None,
    rectified: File | None = None,
    model: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Finds the windows in street photos, and puts the photos on the map.

    If a job with an output or a report is cancelled or killed, the same call goes on from where it was, and gives the
    same result.

    Args:
        photos: photos, and folders that hold them at any depth. One that cannot be used gets a `status`.
        output: a GeoPackage (`.gpkg`), COCO annotations (`.json`) or a table of photos (`.csv`).
        footprints: polygons, as `PATH` or `PATH:LAYER`, to whose walls the photos with a heading are tied.
        report: a self-contained `.html` page to write.
        rectified: a folder for a view of each wall from straight ahead.
        model: a model folder, in place of the bundled model.
        device: `auto`, `cpu`, `cuda` or `mps`.
        overwrite: replace the outputs that exist.
        on_progress: called before the work and after each photo. An exception that it raises cancels the job.

    Returns:
        The job's figures, such as `windows`. Its `outcome()` says them in words.

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    targets = Targets(output, report, rectified)
    paths = find_photos([photos] if isinstance(photos, str | PathLike) else photos, targets.rectified)
    inputs: list[File] = [*paths, vector_file(footprints or "")]
    with targets.drafted(overwrite, inputs), TemporaryDirectory(prefix="mansard-") as scratch:
        draft = targets.drafts[Path(output)] if output and targets.ending == ".gpkg" else Path(scratch, "windows.gpkg")
        check_vector_path(draft)
        walls = Walls(footprints, ground_in_view(captures_of(paths)) if footprints else None)
        predictor, main = load_window_predictor(model, device), targets.output or targets.report
        folder = main.parent if main else Path()
        cache = open_cache(kept_for(main) if main else Path(scratch, "kept"), model, predictor)
        tally = Tally(
            len(paths), tied=0 if footprints else None, device_remark=predictor.device.remark, resumed=cache.is_begun
        )
        stage = Stages(tally, 1 + targets.stages, on_progress)
        seen = stage("Reading", photo_predictions(paths, predictor, cache))
        with writing(main or draft):
            write_layers(seen, draft, folder, walls, tally)
        if targets.stages or targets.ending in TABLES:
            targets.export(Survey(draft, folder), stage)
    return tally


def export_windows(
    geopackage: File,
    output: File | None = None,
    *,
    report: File | None = None,
    rectified: File | None = None,
    folder: File | None = None,
    overwrite: bool = False,
    on_progress: Callable[[Tally], None] = lambda tally: None,
) -> Tally:
    """Writes COCO, a table, a report or rectified views from a GeoPackage of windows, with its edits and assessments.

    `folder` is where the photos' paths start, if not beside the GeoPackage. The rest is as for `extract_windows`.
    """
    targets = Targets(output, report, rectified)
    if targets.ending == ".gpkg":
        raise InputError(f"{geopackage} is a GeoPackage already. Export it as .json or .csv, or as a report.")
    survey = Survey(Path(geopackage), Path(folder or Path(geopackage).parent))
    tally = Tally(len(survey))
    for entry in survey:
        tally.count(entry.photo)
    with targets.drafted(overwrite, [geopackage]):
        targets.export(survey, Stages(tally, targets.stages, on_progress))
    return tally
