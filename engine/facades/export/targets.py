"""The files that a windows job is to write. Nothing appears under their names until all is done."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...errors import InputError
from ...io.outputs import File, drafting, drafting_into, writing
from ..progress import Stages
from ..survey.reading import Survey
from .formats import write_coco, write_table, write_views
from .report import write_report

TABLES = {".json": write_coco, ".csv": write_table}


class Targets:
    def __init__(self, output: File | None, report: File | None, rectified: File | None) -> None:
        self.output, self.report, self.rectified = (
            Path(name) if name else None for name in (output, report, rectified)
        )
        self.ending = self.output.suffix.lower() if self.output else ""
        self.stages = bool(report) + bool(rectified)
        """How many times `export` goes through the photos."""
        self.drafts: dict[Path, Path] = {}
        if not (output or report or rectified):
            raise InputError("Name something to write: an output, a report, or a folder for rectified views.")
        if output and self.ending not in (".gpkg", *TABLES):
            raise InputError(f"The output must end in .gpkg, .json (COCO) or .csv, unlike {output}.")
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page, so it must end in .html, unlike {report}.")

    @contextmanager
    def drafted(self, overwrite: bool, inputs: Sequence[File]) -> Iterator[None]:
        with ExitStack() as stack:
            for path in filter(None, (self.output, self.report)):
                self.drafts[path] = stack.enter_context(drafting(path, overwrite, inputs))
            if self.rectified:
                self.drafts[self.rectified] = stack.enter_context(drafting_into(self.rectified, overwrite))
            yield

    def export(self, survey: Survey, stage: Stages) -> None:
        if self.output and self.ending in TABLES:
            with writing(self.output):
                TABLES[self.ending](survey, self.drafts[self.output], self.output.parent)
        if self.report:
            with writing(self.report):
                write_report([entry.photo for entry in survey], stage("Reporting", survey), self.drafts[self.report])
        if self.rectified:
            write_views(stage("Rectifying", survey), self.drafts[self.rectified])
