"""Where a windows job stands, in figures and in words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from ..formatting import counted, remarks

if TYPE_CHECKING:
    from .survey.reading import Survey

Item = TypeVar("Item")


@dataclass
class Tally:
    """Where a job stands. It is first reported before any work, and is the job's result at the end."""

    photos: int
    done: int = 0
    """Photos that are through the present `stage`."""
    windows: int = 0
    unusable: int = 0
    """Photos whose `status` is not `ok`. The counts below are of the others."""
    unplaced: int = 0
    unaimed: int = 0
    """Photos with a position but no heading from true north."""
    magnetic: int = 0
    """Photos with a magnetic heading that cannot be turned to true north, since they have no position."""
    copies: int = 0
    tied: int | None = None
    """Photos tied to a building, or None if the survey has no buildings and was given no footprints."""
    buildings: int = 0
    """Those that a photo shows."""
    added: int | None = None
    """Photos that an update has added."""
    share_done: float = 0.0
    stage: str = "Reading"
    device_remark: str = ""
    """Why a GPU that is there is not used."""
    notes: list[str] = field(default_factory=list)
    """What else the user should know, in sentences."""
    resumed: bool = False
    """Whether the job goes on from an earlier run that was stopped."""

    def count(self, survey: "Survey") -> None:
        """Takes the figures of a whole survey."""
        photos = survey.usable_photos()
        self.photos = self.done = len(survey.photos.features)
        self.unusable, self.windows = self.photos - len(photos), sum(photo["windows"] for photo in photos)
        self.unplaced = sum(not photo.geometry for photo in photos)
        unaimed = [photo for photo in photos if photo["heading"] is None]
        self.unaimed = sum(bool(photo.geometry) for photo in unaimed)
        self.magnetic = sum(photo["magnetic_heading"] is not None for photo in unaimed)
        self.copies = sum(photo["copy_of"] is not None for photo in photos)
        self.buildings = sum(building["photos"] > 0 for building in survey.buildings.features)
        if self.tied is not None or survey.buildings.features:
            self.tied = sum(photo["building_id"] is not None for photo in photos)

    def step(self) -> str:
        again = ", going on from where it stopped" * self.resumed
        return f"{self.stage} photo {min(self.done + 1, self.photos):,} of {self.photos:,}{again}"

    def outcome(self) -> str:
        figures = {
            "{} more could not be used: see status.": self.unusable,
            "{} without a position.": self.unplaced,
            "{} without a heading.": self.unaimed,
            "{} copied, and not counted twice for a building.": self.copies,
        }
        added = "" if self.added is None else f"Added {counted(self.added, 'photo')}."
        count = f"{counted(self.windows, 'window')} in {counted(self.photos - self.unusable, 'photo')}."
        shown = f"The photos show {counted(self.buildings, 'building')}."
        tied = "" if self.tied is None else f"{self.tied:,} tied to a wall. {shown}"
        return " ".join(filter(None, [added, count, *remarks(figures), tied, *self.notes, self.device_remark]))


class Stages:
    """Counts the photos through each stage of a job."""

    def __init__(self, tally: Tally, stages: int, on_progress: Callable[[Tally], None]) -> None:
        self._tally, self._stages, self._on_progress = tally, stages, on_progress
        self._begun = 0

    def __call__(self, stage: str, photos: Iterable[Item]) -> Iterator[Item]:
        tally, self._begun = self._tally, self._begun + 1
        tally.stage, tally.done = stage, 0
        self._on_progress(tally)
        for photo in photos:
            yield photo
            tally.done += 1
            tally.share_done = (self._begun - 1 + tally.done / tally.photos) / self._stages
            self._on_progress(tally)
