"""Where a roofs job stands, in figures and in words."""

import math
from dataclasses import dataclass, field

from ...durations import duration
from ..formatting import counted, remarks

LEAST_GAP_KM2 = 1e-4
"""A gap that could hide a house is mentioned, however large the area."""
COMPASS = "north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"


def shift_in_words(shift_m: tuple[float, float]) -> str:
    direction = COMPASS[round(math.degrees(math.atan2(*shift_m)) / 45)]
    return f"The footprints were moved {math.hypot(*shift_m):.1f} m {direction}, onto the imagery." * any(shift_m)


@dataclass(frozen=True)
class Merged:
    """What an update did with the buildings that were stored."""

    replaced: int
    removed: int
    kept: int
    held_for_values: int
    """Those among the kept that are unreviewed, but have a user's value for which no new roof has a place."""

    def in_words(self, written: int) -> str:
        counts = f"{counted(self.replaced, 'building')} replaced, {written - self.replaced:,} added"
        held = "Kept though unreviewed, since the new roofs have no place for your values: {}."
        kept = f"{counts}, {self.removed:,} removed and {self.kept:,} kept."
        return " ".join([kept, *remarks({held: self.held_for_values})])


@dataclass
class Progress:
    """Where a job stands. It is first reported before any work, and is the job's result at the end."""

    area_km2: float
    metres_per_pixel: float
    bands: tuple[int, ...]
    device: str
    estimated_seconds: float
    device_remark: str
    """Why a GPU that is there is not used."""
    imagery_remarks: list[str] = field(default_factory=list)
    """What was guessed or left out in reading the imagery."""
    workers: int = 0
    """Those of a cluster."""
    resumed: bool = False
    """Whether the job goes on from an earlier run that was stopped."""
    share_done: float = 0.0
    read_km2: float = 0.0
    """The part of the area that has imagery, so far."""
    buildings: int = 0
    fallbacks: int = 0
    """Buildings whose graph did not close, and which have an outline only."""
    covered_by_others: int = 0
    """Buildings or footprints with no roof of their own, since their neighbours' roofs cover them."""
    footprints_skipped: int = 0
    """Footprints near the area that are no polygons, or whose middle is outside it or has no imagery."""
    footprints_repeated: int = 0
    shift_m: tuple[float, float] = 0.0, 0.0
    """How far the footprints were moved onto the imagery, to the east and to the north of the map."""
    merged: Merged | None = None
    """After an update, when `buildings` counts those that it wrote."""
    notes: list[str] = field(default_factory=list)
    """What else was done to the output, such as keeping a backup of it."""

    def named_bands(self) -> str:
        return f"band{'s' * (len(self.bands) > 1)} {','.join(map(str, self.bands))}"

    def _remarked(self, text: str) -> str:
        resumed = "Going on from where it stopped." * self.resumed
        return " ".join(filter(None, [text, *self.imagery_remarks, self.device_remark, resumed]))

    def plan(self) -> str:
        device = "the CPU" if self.device == "cpu" else "the GPU"
        where = counted(self.workers, "worker") if self.workers else device
        return self._remarked(
            f"{self.area_km2:,.3f} km² at {self.metres_per_pixel:.2g} m a pixel, {self.named_bands()}: "
            f"roughly {duration(self.estimated_seconds)} on {where}."
        )

    def standing(self) -> str:
        return self._remarked(f"Buildings so far: {self.buildings:,}, from {self.named_bands()}.")

    def summary(self) -> str:
        """For where the plan is not shown."""
        return " ".join([self.outcome(), f"Read from {self.named_bands()}.", *self.imagery_remarks])

    def outcome(self) -> str:
        gap_km2 = self.area_km2 - self.read_km2
        percent = round(100 * gap_km2 / self.area_km2)
        figures = {
            "{} with a rough outline only (source = fallback).": self.fallbacks,
            "{} more left out, since their neighbours' roofs cover them.": self.covered_by_others,
            "{} of the footprints skipped: no polygon, or not on the area's imagery.": self.footprints_skipped,
            "{} of the footprints left out, since they repeat others.": self.footprints_repeated,
            "{}% of the area has no imagery; coverage shows the rest.": percent,
            "Under 1% of the area has no imagery; coverage shows the rest.": not percent and gap_km2 > LEAST_GAP_KM2,
        }
        count = self.merged.in_words(self.buildings) if self.merged else f"{counted(self.buildings, 'building')}."
        return " ".join(filter(None, [count, *remarks(figures), shift_in_words(self.shift_m), *self.notes]))
