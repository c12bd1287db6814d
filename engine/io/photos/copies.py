"""Recognises photos that show nothing new: copies of another, and Mansard's own rectified views."""

import json
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ExifTags import Base

from ...arrays import Image
from .capture import Capture

RECTIFIED = "A wall rectified by Mansard"
"""The description in a rectified view's tags."""
FREQUENCIES, MOST_DIFFERENT_BITS = 16, 12


def save_rectified(view: Image, path: Path, model: str | None = None) -> None:
    exif = PIL.Image.Exif()
    exif[Base.ImageDescription] = RECTIFIED
    exif[Base.Software] = model or "Mansard"
    PIL.Image.fromarray(view).save(path, quality=92, exif=exif)


def fingerprint(image: Image, capture: Capture) -> str:
    """A perceptual hash, which outlasts resizing and compression, with the camera's clock and the position."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (4 * FREQUENCIES,) * 2, interpolation=cv2.INTER_AREA)
    waves = cv2.dct(grey.astype(np.float32))[:FREQUENCIES, :FREQUENCIES]
    place = capture.position and [round(degrees, 5) for degrees in capture.position]
    return json.dumps(
        [np.packbits(waves > np.median(waves)).tobytes().hex(), capture.taken and capture.taken[:19], place]
    )


def look_alike(one: str, other: str) -> bool:
    """Whether two fingerprints are of the same picture, whatever its tags."""
    return (int(json.loads(one)[0], 16) ^ int(json.loads(other)[0], 16)).bit_count() <= MOST_DIFFERENT_BITS


def originals(fingerprints: Sequence[str | None]) -> list[int | None]:
    """For each photo, the index of the one that it is a copy of.

    A copy looks the same, and has the same time and position or has lost them. Of several, the original is the one
    that has kept its position and its time, or else the first.
    """
    known = {at: json.loads(text) for at, text in enumerate(fingerprints) if text}
    order = sorted(known, key=lambda at: (not known[at][2], not known[at][1]))
    hashes = np.array([np.frombuffer(bytes.fromhex(known[at][0]), np.uint64) for at in order])
    found: list[int | None] = [None] * len(fingerprints)
    for rank, at in enumerate(order):
        for other in np.flatnonzero(np.bitwise_count(hashes[:rank] ^ hashes[rank]).sum(1) <= MOST_DIFFERENT_BITS):
            tags = zip(known[at][1:], known[order[other]][1:], strict=True)
            if found[order[other]] is None and all(own in (None, theirs) for own, theirs in tags):
                found[at] = order[other]
                break
    return found
