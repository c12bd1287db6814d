"""From photos to the features of a survey, which may be new or hold a person's work."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..io.outputs import File
from ..io.photos.capture import Capture
from ..io.photos.reading import PhotoError, captures_of
from ..io.photos.track import Track
from ..io.provenance import version
from ..io.vector.reading import Vector
from ..modeling.cards import model_files, read_card
from ..modeling.model_files import folder_with
from .intake import Intake
from .predictions import PhotoPrediction, open_cache, photo_predictions
from .predictor import load_window_predictor
from .progress import Stages, Tally
from .survey.buildings import add_footprints, footprints_near, places_of
from .survey.derivation import derive
from .survey.reading import Survey
from .survey.updating import locate


def model_name(model: str | Path | None) -> str:
    """With the start of a digest of its weights, since a model that is trained again keeps its name."""
    card = read_card(folder := folder_with("windows", None if model is None else Path(model)))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in model_files(folder)[1:])).hexdigest()[:8]
    return f"{card.get('name') or folder.name} ({card.get('date', 'undated')}, {digest})"


@dataclass
class Job:
    paths: list[Path]
    footprints: Vector | None = None
    footprints_crs: str | None = None
    track: File | None = None
    clock_offset: str | float | None = None
    camera_side: str | None = None
    model: str | Path | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if not self.track and (self.clock_offset not in (None, "") or self.camera_side):
            raise InputError("The clock offset and the camera's side are those of a track. Give one with --track.")
        self._track = Track(self.track, self.clock_offset, self.camera_side) if self.track else None

    def located(self, capture: Capture) -> Capture:
        return self._track.locate(capture) if self._track else capture

    def places(self) -> list[tuple[float, float]]:
        """Where the photos were taken, by their tags and the track."""
        return [capture.position for capture in map(self.located, captures_of(self.paths)) if capture.position]

    def run(self, survey: Survey, kept: Path, tally: Tally, stage: Stages) -> None:
        """`kept` is a folder for the predictions, from which a job that was stopped goes on."""
        places = [*self.places(), *places_of(survey)] if self.footprints else []
        footprints = footprints_near(self.footprints, places, self.footprints_crs) if self.footprints else None
        predictor = load_window_predictor(self.model, self.device)
        cache, stored = open_cache(kept, self.model, predictor), len(survey.photos.features)
        tally.device_remark, tally.resumed = predictor.device.remark, cache.is_begun
        intake = Intake(survey, f"{model_name(self.model)} in Mansard {version()}")
        unread = [path for path in self.paths if not intake.is_current(path)]
        predictions, is_unread = photo_predictions(unread, predictor, cache), set(unread).__contains__

        def results() -> Iterator[tuple[Path, PhotoPrediction | PhotoError | None]]:
            return (next(predictions) if is_unread(path) else (path, None) for path in self.paths)

        for path, found in stage("Reading", results()):
            photo = intake.take(path, found)
            locate(photo, self.located(found.capture if found else next(captures_of([path]), Capture())))
        intake.finish()
        if footprints:
            add_footprints(survey, footprints)
        derive(survey, reshaped=intake.reshaped)
        tally.tied, tally.added = (
            0 if self.footprints else None,
            len(survey.photos.features) - stored if stored else None,
        )
        tally.notes += [self._track.remark()] if self._track else []
        tally.count(survey)
