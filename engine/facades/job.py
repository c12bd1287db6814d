"""From photos to windows: the job that the command line, the Python API and the plugin all run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory
from typing import TypeVar

from ..errors import InputError
from ..layers.vectors import Vector, check_vector_path, vector_file
from ..outputs import drafting, kept_for, writing
from .batch import write_layers
from .detector import load_detector
from .exports import write_coco, write_table, write_views
from .facing import Walls, ground_in_view
from .photos import captures_of, find_photos
from .report import write_report
from .sightings import open_journal, sightings
from .survey import Survey
from .tally import Tally

File = str | PathLike[str]
Item = TypeVar("Item")
TABLES = {".json": write_coco, ".csv": write_table}
VIEW_DRAFTS = ".mansard-views"


class _Outputs:
    """What a job is to write. Nothing appears under these names until all is done."""

    def __init__(self, output: File | None, report: File | None, rectified: File | None) -> None:
        self.output, self.report, self.rectified = (
            Path(name) if name else None for name in (output, report, rectified)
        )
        self.ending = self.output.suffix.lower() if self.output else ""
        self.drafts: dict[Path, Path] = {}
        if not (output or report or rectified):
            raise InputError("Name something to write: an output, a report, or a folder for rectified views.")
        if output and self.ending not in (".gpkg", *TABLES):
            raise InputError(f"The output must end in .gpkg, .json (COCO) or .csv, unlike {output}.")
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page, so it must end in .html, unlike {report}.")

    @contextmanager
    def drafted(self, overwrite: bool, inputs: Sequence[File]) -> Iterator[Path]:
        """Yields a scratch folder."""
        views = self.rectified
        if views and views.exists() and (not views.is_dir() or (any(views.glob("[!.]*")) and not overwrite)):
            raise InputError(f"{views} is not an empty folder. Choose another, or write into it with --overwrite.")
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="mansard-")))
            for path in filter(None, (self.output, self.report)):
                self.drafts[path] = stack.enter_context(drafting(path, overwrite, inputs))
            if views:
                stack.enter_context(writing(views))
                drafts = self.drafts[views] = views / VIEW_DRAFTS
                rmtree(drafts, ignore_errors=True)
                drafts.mkdir(parents=True)
                stack.callback(rmtree, drafts, ignore_errors=True)
            yield scratch
            for view in list(self.drafts[views].iterdir()) if views else ():
                view.replace(view.parents[1] / view.name)

    def export(self, survey: Survey, steps: "_Steps") -> None:
        if self.output and self.ending in TABLES:
            TABLES[self.ending](survey, self.drafts[self.output], self.output.parent)
        if self.report:
            write_report([entry.photo for entry in survey], steps("Reporting", survey), self.drafts[self.report])
        if self.rectified:
            write_views(steps("Rectifying", survey), self.drafts[self.rectified])


class _Steps:
    """Counts the photos through each stage of a job."""

    def __init__(self, tally: Tally, stages: int, on_progress: Callable[[Tally], None]) -> None:
        self._tally, self._stages, self._on_progress = tally, stages, on_progress
        self._taken = 0

    def __call__(self, stage: str, photos: Iterable[Item]) -> Iterator[Item]:
        tally = self._tally
        tally.stage, tally.done = stage, 0
        self._on_progress(tally)
        for photo in photos:
            yield photo
            tally.done, self._taken = tally.done + 1, self._taken + 1
            tally.share_done = self._taken / tally.photos / self._stages
            self._on_progress(tally)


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

    Raises:
        InputError: with a message that names the cause. Nothing has been written.
    """
    sources, outputs = (
        [photos] if isinstance(photos, str | PathLike) else list(photos),
        _Outputs(output, report, rectified),
    )
    paths = find_photos(sources, outputs.rectified)
    with outputs.drafted(overwrite, [*paths, vector_file(footprints or "")]) as scratch:
        draft = outputs.drafts[Path(output)] if output and outputs.ending == ".gpkg" else scratch / "windows.gpkg"
        check_vector_path(draft)
        walls = Walls(footprints, ground_in_view(captures_of(paths)) if footprints else None)
        detector, main = load_detector(model, device), outputs.output or outputs.report
        folder = main.parent if main else Path()
        journal = open_journal(kept_for(main) if main else scratch / "kept", model, detector)
        tally = Tally(
            len(paths), tied=0 if footprints else None, device_remark=detector.device.remark, resumed=journal.is_begun
        )
        steps = _Steps(tally, 1 + bool(report) + bool(rectified), on_progress)
        for _ in steps("Reading", write_layers(sightings(paths, detector, journal), draft, folder, walls, tally)):
            pass
        if report or rectified or outputs.ending in TABLES:
            outputs.export(Survey(draft, folder), steps)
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
    outputs = _Outputs(output, report, rectified)
    if outputs.ending == ".gpkg":
        raise InputError(f"{geopackage} is a GeoPackage already. Export it as .json or .csv, or as a report.")
    if not Path(geopackage).is_file():
        raise InputError(f"There is no file {geopackage}.")
    check_vector_path(geopackage)
    survey = Survey(Path(geopackage), Path(folder or Path(geopackage).parent))
    tally = Tally(len(survey))
    for entry in survey:
        tally.count(entry.photo)
    with outputs.drafted(overwrite, [geopackage]):
        outputs.export(survey, _Steps(tally, bool(report) + bool(rectified), on_progress))
    return tally
