"""When, where and which way a photo was taken. A tag that makes no sense counts as absent."""

import math
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

from ...arrays import Size
from .capture import Capture

T = TypeVar("T")
Tags = Mapping[int, Any]
FILM_DIAGONAL_MM = 43.27
BAD_TAGS = LookupError, ValueError, TypeError, ArithmeticError, OSError, SyntaxError, struct.error


def _or_none(read: Callable[..., T], *arguments: Any) -> T | None:
    try:
        return read(*arguments)
    except BAD_TAGS:
        return None


def _text(value: Any) -> str:
    return (value.decode("ascii") if isinstance(value, bytes) else str(value)).strip("\0 ").upper()


def _moment(tags: Tags, time: int, zone: int) -> str:
    stamp = _text(tags[time])
    moment = datetime.fromisoformat(stamp.replace(":", "-", 2) if stamp[4] == ":" else stamp)
    with suppress(KeyError, ValueError):
        moment = datetime.fromisoformat(moment.isoformat() + _text(tags[zone]))
    return moment.isoformat()


def _taken(tags: Tags) -> str | None:
    """DateTime is when the file was last changed, so it serves only if no program says that it has saved the file."""
    clocks = [(Base.DateTimeOriginal, Base.OffsetTimeOriginal), (Base.DateTimeDigitized, Base.OffsetTimeDigitized)]
    clocks += [] if Base.Software in tags else [(Base.DateTime, Base.OffsetTime)]
    return next(filter(None, (_or_none(_moment, tags, *clock) for clock in clocks)), None)


def _degrees(value: Any, side: Any, signs: Mapping[str, int]) -> float:
    whole, *rest = value if isinstance(value, tuple) else (value,)
    # Some phones write seconds of 0/0 after decimal minutes.
    parts = [float(whole), *(float(part) if getattr(part, "numerator", True) else 0 for part in rest)]
    degrees: float = sum(abs(part) / 60**place for place, part in enumerate(parts))
    return -degrees if min(parts) < 0 else signs[_text(side)[0]] * degrees


def _position(gps: Tags) -> tuple[float, float] | None:
    lon = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef], {"E": 1, "W": -1})
    lat = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef], {"N": 1, "S": -1})
    is_void = _text(gps.get(GPS.GPSStatus)) == "V" or lon == lat == 0
    return (lon, lat) if abs(lon) <= 180 and abs(lat) <= 90 and not is_void else None


def _heading(gps: Tags, north: str) -> float | None:
    """`north` is T for true, which the standard makes the default, or M for magnetic."""
    degrees = float(gps[GPS.GPSImgDirection])
    is_meant = (_text(gps.get(GPS.GPSImgDirectionRef, "")) or "T").startswith(north)
    return round(degrees, 2) % 360 if is_meant and 0 <= degrees <= 360 else None


def _field_of_view(tags: Tags, size: Size) -> float | None:
    focal_px = float(tags[Base.FocalLengthIn35mmFilm]) / FILM_DIAGONAL_MM * math.hypot(*size)
    return round(math.degrees(2 * math.atan(size[0] / 2 / focal_px)), 1) if focal_px > 0 else None


def read_capture(exif: Exif, size: Size) -> Capture:
    """`size` is the upright photo's."""
    tags, gps = {**exif, **(_or_none(exif.get_ifd, IFD.Exif) or {})}, _or_none(exif.get_ifd, IFD.GPSInfo) or {}
    return Capture(
        _or_none(_taken, tags),
        _or_none(_position, gps),
        _or_none(_heading, gps, "T"),
        _or_none(_heading, gps, "M"),
        _or_none(_field_of_view, tags, size),
    ).with_true_heading()
