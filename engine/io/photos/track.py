"""Places photos on a GPX track by their times."""

import math
import os
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
from defusedxml import ElementTree
from pyproj import Geod

from ....durations import duration
from ...arrays import Array
from ...errors import InputError
from ...formatting import remarks
from .capture import Capture
from .tags import BAD_TAGS, or_none

SIDES = {"front": 0, "right": 90, "back": 180, "left": 270}
GAP_S, STILL_M, MARGIN_S = 300, 25, 10
"""A longer pause breaks the track unless it goes on nearby. A photo may be a little past either end of a piece."""
TRAVEL_M = 5
"""The direction of travel is taken over this distance either way, since the fix of a camera at rest wanders."""
EARTH = Geod(ellps="WGS84")


def _offset_s(offset: str | float) -> float:
    match = re.fullmatch(r"([-+]?)(\d+):([0-5]\d)(?::([0-5]\d))?|[-+]?\d{1,9}(\.\d+)?", str(offset).strip())
    if not match:
        raise InputError(f"The clock offset is +HH:MM, -HH:MM:SS or a number of seconds, unlike {offset}.")
    if not match[2]:
        return float(offset)
    return (-1 if match[1] == "-" else 1) * (3600 * int(match[2]) + 60 * int(match[3]) + int(match[4] or 0))


def _timestamp(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _fix(point: Any) -> tuple[float, float, float] | None:
    lon, lat = float(point.get("lon")), float(point.get("lat"))
    time = _timestamp(datetime.fromisoformat(point.findtext("{*}time").strip()))
    return (time, lon, lat) if abs(lon) <= 180 and abs(lat) <= 90 and (lon or lat) else None


def _read_gpx(path: str | os.PathLike[str]) -> tuple[Array, Array]:
    """The times, in order, and the (n, 2) degrees of the track points that have both."""
    if not os.path.isfile(path):
        raise InputError(f"There is no file {path}.")
    try:
        points = ElementTree.parse(path).iterfind(".//{*}trkpt")
    except BAD_TAGS as error:
        raise InputError(f"{path} cannot be read as a GPX track: {error}.") from error
    if not len(fixes := np.array([fix for point in points if (fix := or_none(_fix, point))])):
        raise InputError(f"{path} has no track points with a time. A planned route has none: export the recording.")
    times, first = np.unique(fixes[:, 0], return_index=True)
    return times, fixes[first, 1:]


class Track:
    def __init__(
        self, path: str | os.PathLike[str], clock_offset: str | float | None = None, side: str | None = None
    ) -> None:
        """`clock_offset` is how far the camera's clock is ahead of UTC. It replaces the zone in a photo's tags.

        `side` is the way that the camera faces from the direction of travel. Without it the track gives no headings.
        """
        if side and side not in SIDES:
            raise InputError(f"The camera's side is one of {', '.join(SIDES)}, unlike {side}.")
        self._side, self._offset = side, None if clock_offset in (None, "") else _offset_s(clock_offset or 0)
        self._times, self._places = _read_gpx(path)
        self._places[:, 0] = np.unwrap(self._places[:, 0], period=360)
        steps = EARTH.inv(*self._places[:-1].T, *self._places[1:].T)[2]
        is_break = (np.diff(self._times) > GAP_S) & (steps > STILL_M)
        self._starts = np.r_[0, np.flatnonzero(is_break) + 1, len(self._times)]
        self._zoneless: set[datetime] = set()

    def _travel(self, piece: slice, time: float, position: tuple[float, float]) -> float | None:
        """The bearing from the last place that is well behind to the first that is well ahead."""
        places, now = self._places[piece], np.searchsorted(self._times[piece], time)
        steps = (places - position) * (math.cos(math.radians(position[1])), 1)
        far = np.flatnonzero(np.hypot(*steps.T) * math.radians(EARTH.a) >= TRAVEL_M)
        behind, ahead = (places[some[0]] if len(some) else position for some in (far[far < now][::-1], far[far >= now]))
        bearing, _, metres = EARTH.inv(*behind, *ahead)
        return float(bearing) if metres >= 0.9 * TRAVEL_M else None

    def _missed(self, time: float) -> str:
        before, after = self._times[0] - time, time - self._times[-1]
        if max(before, after) < 0:
            return "it was taken while the track was not recording"
        when = "before the track starts" if before > 0 else "after the track ends"
        return f"it was taken {duration(max(before, after))} {when}: check the clock offset"

    def locate(self, capture: Capture) -> Capture:
        """Fills in the position and the heading that a photo's own tags lack."""
        if not capture.taken or (capture.position and (capture.heading is not None or not self._side)):
            return capture
        taken = datetime.fromisoformat(capture.taken)
        if self._offset is not None:
            taken = taken.replace(tzinfo=UTC) - timedelta(seconds=self._offset)
        time = _timestamp(taken)
        at = max(int(np.searchsorted(self._times[self._starts[:-1]], time + MARGIN_S, "right")), 1)
        piece = slice(self._starts[at - 1], self._starts[at])
        if not (times := self._times[piece])[0] - MARGIN_S <= time <= times[-1] + MARGIN_S:
            return capture if capture.position else replace(capture, problem=self._missed(time))
        if not taken.tzinfo:
            self._zoneless.add(taken)
        lon, lat = (float(np.interp(time, times, degrees)) for degrees in self._places[piece].T)
        capture = replace(capture, position=capture.position or (math.remainder(lon, 360), lat), problem=None)
        capture = capture.with_true_heading()
        if capture.heading is None and self._side and (travel := self._travel(piece, time, (lon, lat))) is not None:
            return replace(capture, heading=round((travel + SIDES[self._side]) % 360, 1) % 360)
        return capture

    def remark(self) -> str:
        """What the user should know of the photos that were located so far."""
        told = "{} with no time zone were matched to the track as UTC: if that is wrong, give the clock offset."
        return " ".join(remarks({told: len(self._zoneless)}))
