"""Where a windows job stands, in figures and in words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ..formatting import counted, remarks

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
    """Those of the unaimed that have a magnetic heading."""
    tied: int | None = None
    """Photos tied to a wall, or None without footprints."""
    share_done: float = 0.0
    stage: str = "Reading"
    device_remark: str = ""
    """Why a GPU that is there is not used."""
    resumed: bool = False
    """Whether the job goes on from an earlier run that was stopped."""

    def count(self, photo: dict[str, Any]) -> None:
        """Takes in a row of the layer `photos`."""
        if photo["status"] != "ok":
            self.unusable += 1
            return
        is_unaimed = bool(photo["geometry"]) and photo["heading"] is None
        self.windows += photo["windows"]
        self.unplaced += not photo["geometry"]
        self.unaimed += is_unaimed
        self.magnetic += is_unaimed and photo["magnetic_heading"] is not None

    def step(self) -> str:
        again = ", going on from where it stopped" * self.resumed
        return f"{self.stage} photo {min(self.done + 1, self.photos):,} of {self.photos:,}{again}"

    def outcome(self) -> str:
        figures = {
            "{} more could not be used: see status.": self.unusable,
            "{} without a position.": self.unplaced,
            "{} without a heading.": self.unaimed - self.magnetic,
            "{} with only a magnetic heading.": self.magnetic,
        }
        count = f"{counted(self.windows, 'window')} in {counted(self.photos - self.unusable, 'photo')}."
        tied = [] if self.tied is None else [f"{self.tied:,} tied to a wall."]
        return " ".join([count, *remarks(figures), *tied, self.device_remark]).strip()


class Stages:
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
