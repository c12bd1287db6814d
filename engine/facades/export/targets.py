"""The files that a windows job is to write. Nothing appears under their names until all is done."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...errors import InputError
from ...formatting import counted
from ...io.outputs import File, check_not_input, drafting, drafting_into, revising, writing
from ..progress import Stages, Tally
from ..survey.reading import Survey
from .coco import write_coco
from .report import write_report
from .tables import TABLES
from .views import write_views


class Targets:
    def __init__(self, output: File | None, report: File | None, rectified: File | None, by: str) -> None:
        self.output, self.report, self.rectified = (
            Path(name) if name else None for name in (output, report, rectified)
        )
        self.ending, self._by = self.output.suffix.lower() if self.output else "", by
        self.stages = bool(report) + bool(rectified)
        """How many times `export` goes through the photos."""
        self.drafts: dict[Path, Path] = {}
        if not (output or report or rectified):
            raise InputError("Name something to write: an output, a report, or a folder for rectified views.")
        if output and self.ending not in (".gpkg", ".json", ".csv"):
            raise InputError(f"The output must end in .gpkg, .json (COCO) or .csv, unlike {output}.")
        if self.report and self.report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"The report is a web page, so it must end in .html, unlike {report}.")
        if by not in TABLES:
            raise InputError(f"A table's rows are by {' or by '.join(TABLES)}, not by {by}.")

    @property
    def geopackage(self) -> Path | None:
        """Its draft, which in an update starts as a copy of it."""
        return self.drafts[self.output] if self.output and self.ending == ".gpkg" else None

    @contextmanager
    def drafted(self, overwrite: bool, inputs: Sequence[File], update: bool = False) -> Iterator[None]:
        if update and (overwrite or self.ending != ".gpkg"):
            raise InputError("--update adds to the GeoPackage that -o names, and does not go with --overwrite.")
        with ExitStack() as stack:
            if self.output and self.ending == ".gpkg" and self.output.is_file() and not overwrite:
                check_not_input(self.output, inputs)
                if not update:
                    raise InputError(
                        f"{self.output} exists. Add to it with --update, which keeps your work, or choose another name."
                    )
                self.drafts[self.output] = stack.enter_context(revising(self.output))
            for path in filter(None, (self.output, self.report)):
                if path not in self.drafts:
                    self.drafts[path] = stack.enter_context(drafting(path, overwrite or update, inputs))
            if self.rectified:
                self.drafts[self.rectified] = stack.enter_context(drafting_into(self.rectified, overwrite or update))
            yield

    def export(self, survey: Survey, tally: Tally, stage: Stages) -> None:
        if self.output and self.ending != ".gpkg":
            with writing(self.output):
                write = write_coco if self.ending == ".json" else TABLES[self._by]
                write(survey, self.drafts[self.output], self.output.parent)
        if self.report:
            with writing(self.report):
                lacking = write_report(survey, stage("Reporting", survey.photos.features), self.drafts[self.report])
            if lacking:
                tally.notes.append(f"The report lacks {counted(lacking, 'photo')} that could not be read.")
        if self.rectified:
            write_views(survey, stage("Rectifying", survey.photos.features), self.drafts[self.rectified])
