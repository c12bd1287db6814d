"""A photo's tags from EXIF, XMP and Mapillary's description, all under the names that EXIF gives them."""

import json
import struct
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from defusedxml import ElementTree
from PIL.ExifTags import GPSTAGS, IFD, TAGS
from PIL.Image import Exif

T = TypeVar("T")
Tags = dict[str, Any]
BAD_TAGS = LookupError, ValueError, TypeError, AttributeError, ArithmeticError, OSError, SyntaxError, struct.error
XMP_NAMES = {
    "GPSLatitude": ["GpsLatitude", "Latitude"],
    "GPSLongitude": ["GpsLongitude", "GpsLongtitude", "Longitude"],
    "GPSImgDirection": ["PoseHeadingDegrees", "GimbalYawDegree", "CameraYawDegree", "FlightYawDegree"],
    "DateTimeOriginal": ["DateCreated"],
    "DateTimeDigitized": ["CreateDate"],
}
"""What drones, panoramas and editors call these tags, best first. `GpsLongtitude` is DJI's spelling."""


def or_none(read: Callable[..., T], *arguments: Any) -> T | None:
    """A tag that makes no sense counts as absent."""
    try:
        return read(*arguments)
    except BAD_TAGS:
        return None


def sidecars(photo: Path) -> list[Path]:
    """The XMP files that an editor may have left beside a photo."""
    stems = photo.name, photo.stem
    return [
        path for stem in stems for ending in ("xmp", "XMP") if (path := photo.with_name(f"{stem}.{ending}")).is_file()
    ]


def _exif(exif: Exif) -> Tags:
    main, gps = {**exif, **(or_none(exif.get_ifd, IFD.Exif) or {})}, or_none(exif.get_ifd, IFD.GPSInfo) or {}
    return {names[tag]: own[tag] for own, names in ((main, TAGS), (gps, GPSTAGS)) for tag in own if tag in names}


def _xmp(packet: bytes | str) -> Tags:
    """A property may be an attribute or an element."""
    root = ElementTree.fromstring((packet.encode() if isinstance(packet, str) else packet).strip(b"\0 \r\n"))
    pairs = (pair for element in root.iter() for pair in [*element.items(), (element.tag, element.text or "")])
    tags = {name.rpartition("}")[2]: value.strip() for name, value in pairs if value.strip()}
    for name, others in XMP_NAMES.items():
        for other in filter(tags.__contains__, others):
            tags.setdefault(name, tags[other])
    return tags


def _mapillary(description: str) -> Tags:
    told = json.loads(description.strip("\0"))
    compass = told.get("MAPCompassHeading") or {}
    north = "MagneticHeading" if compass.get("TrueHeading") is None else "TrueHeading"
    taken = or_none(datetime.strptime, told.get("MAPCaptureTime"), "%Y_%m_%d_%H_%M_%S_%f")
    tags = {
        "GPSLongitude": told.get("MAPLongitude"),
        "GPSLatitude": told.get("MAPLatitude"),
        "GPSImgDirection": compass.get(north),
        "GPSImgDirectionRef": north,
        "GPSTimeStamp": taken and taken.replace(tzinfo=UTC),
    }
    return {name: str(value) for name, value in tags.items() if value is not None}


def read_tags(exif: Exif, xmp: bytes | str | None, photo: Path) -> list[Tags]:
    """The tags of each source, in the order in which they are believed. EXIF's come first."""
    first = or_none(_exif, exif) or {}
    packets = [xmp, *(or_none(path.read_bytes) for path in or_none(sidecars, photo) or [])]
    others = [*(or_none(_xmp, packet) for packet in packets), or_none(_mapillary, first.get("ImageDescription"))]
    return [first, *filter(None, others)]
