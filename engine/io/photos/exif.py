"""Reads when, where and which way a photo was taken from its tags."""

import math
import re
from collections import ChainMap
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, TypeVar

from ...arrays import Size
from .capture import Capture
from .tags import Tags, or_none

T = TypeVar("T")
FILM_DIAGONAL_MM = 43.27
ZONE_STEP_S, WIDEST_ZONE_S, STALE_FIX_S = 900, 14 * 3600, 90


def _text(value: Any) -> str:
    return (value.decode("ascii") if isinstance(value, bytes) else str(value)).strip("\0 ").upper()


def _number(value: Any) -> float:
    """EXIF's fractions have no sign, so a negative number that is written into one comes back 2³² too large."""
    if isinstance(value, str):
        return float(Fraction(value) if "/" in value else value)
    if getattr(value, "numerator", 0) >= 2**32 - 2**26:
        return float((value.numerator - 2**32) / value.denominator)
    return float(value)


def _first(read: Callable[..., T], sources: list[Tags], *arguments: Any) -> T | None:
    return next((value for tags in sources if (value := or_none(read, tags, *arguments)) is not None), None)


def _clock(tags: Tags, name: str) -> datetime | None:
    stamp = re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", _text(tags[name]))
    zone = or_none(lambda: _text(tags[name.replace("Date", "Offset")])) or ""
    has_time = ":" in stamp
    return (or_none(datetime.fromisoformat, stamp + zone) or datetime.fromisoformat(stamp)) if has_time else None


def _gps_clock(tags: Tags) -> datetime:
    if isinstance(stamp := tags["GPSTimeStamp"], str):
        return (moment := datetime.fromisoformat(stamp)).replace(tzinfo=moment.tzinfo or UTC)
    hours, minutes, seconds = map(float, stamp)
    day = datetime.fromisoformat(_text(tags["GPSDateStamp"]).replace(":", "-")).replace(tzinfo=UTC)
    return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)


def _taken(sources: list[Tags]) -> datetime | None:
    """DateTime is when the file was last saved. If a program signs the file, it serves only where GPS bears it out."""
    for name in "DateTimeOriginal", "DateTimeDigitized":
        if shot := _first(_clock, sources, name):
            return shot
    saved, fixed = or_none(_clock, sources[0], "DateTime"), _first(_gps_clock, sources)
    if saved and fixed:
        ahead = (saved.replace(tzinfo=UTC) - fixed).total_seconds()
        if abs(ahead) <= WIDEST_ZONE_S and abs(math.remainder(ahead, ZONE_STEP_S)) <= STALE_FIX_S:
            return saved
    return fixed if "Software" in sources[0] or not saved else saved


def _degrees(tags: Tags, name: str, sides: str) -> float:
    """EXIF has degrees, minutes and seconds, and a side. Text is `48,51.396N` or has a sign."""
    value, side = tags[name], _text(tags.get(f"{name}Ref", ""))[:1]
    if isinstance(value, str):
        text = _text(value)
        side = text[-1] if text[-1] in sides else side or sides[0]
        value = tuple(text.rstrip(sides).split(","))
    whole, *rest = value if isinstance(value, tuple) else (value,)
    # Some phones write seconds of 0/0 after decimal minutes.
    parts = [_number(whole), *(_number(part) if getattr(part, "numerator", True) else 0 for part in rest)]
    degrees: float = sum(abs(part) / 60**place for place, part in enumerate(parts))
    return -degrees if min(parts) < 0 else {sides[0]: degrees, sides[1]: -degrees}[side]


def _position(tags: Tags, is_dji: bool) -> tuple[float, float] | str:
    """Or why there is none. DJI's drones mark good fixes as void."""
    lon, lat = or_none(_degrees, tags, "GPSLongitude", "EW"), or_none(_degrees, tags, "GPSLatitude", "NS")
    if lon is None or lat is None or math.isnan(lon + lat):
        return "its GPS tags are blank or incomplete: the camera had no fix, or the location was removed on sharing"
    if lon == lat == 0:
        return "its GPS position is 0, 0, which cameras write when they have no fix"
    if abs(lon) > 180 or abs(lat) > 90:
        return f"its GPS position, latitude {lat:g} and longitude {lon:g}, is not on Earth"
    if or_none(_text, tags.get("GPSStatus")) == "V" and not is_dji:
        return "the camera marked its GPS fix as void"
    return round(lon, 8), round(lat, 8)


def _heading(tags: Tags, north: str) -> float | None:
    """`north` is T for true, which the standard makes the default, or M for magnetic.

    A number more than one turn outside 0 to 360 is a camera's code for no heading.
    """
    degrees = _number(tags["GPSImgDirection"])
    is_meant = (_text(tags.get("GPSImgDirectionRef", "")) or "T").startswith(north)
    return round(degrees % 360, 2) % 360 if is_meant and -360 <= degrees <= 720 else None


def _field_of_view(tags: Tags, size: Size) -> float | None:
    focal_px = _number(tags["FocalLengthIn35mmFilm"]) / FILM_DIAGONAL_MM * math.hypot(*size)
    return round(math.degrees(2 * math.atan(size[0] / 2 / focal_px)), 1) if focal_px > 0 else None


def read_capture(sources: list[Tags], size: Size) -> Capture:
    """`size` is the upright photo's."""
    every, taken = ChainMap(*sources), _taken(sources)
    is_dji = "DJI" in str(every.get("Make")).upper() or "FlightYawDegree" in every
    fixes = [_position(tags, is_dji) for tags in sources if "GPSLatitude" in tags or "GPSLongitude" in tags]
    position = next((fix for fix in fixes if not isinstance(fix, str)), None)
    untagged = "it has no GPS tags" if taken else "it has no GPS tags or time, as when a messaging app has sent it"
    return Capture(
        taken.isoformat() if taken else None,
        position,
        _first(_heading, sources, "T"),
        _first(_heading, sources, "M"),
        _first(_field_of_view, sources, size),
        None if position else str(next(iter(fixes), untagged)),
    ).with_true_heading()
