"""The report's pictures: each photo, or each view of a panorama, with the outlines of its windows."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import PIL.Image

from ...arrays import Image, Size
from ...io.photos.camera import bearings_of
from ...io.photos.reading import PhotoError, read_again
from ..survey.layers import Feature
from ..survey.reading import camera_of, corners_of

ALL_PIXELS, LEAST_PX, MOST_PX = 200e6, 320, 1000
"""The more photos there are the smaller each is, so that the page stays quick to open and small enough to send."""


@dataclass
class Picture:
    key: str
    size: Size
    jpeg: str = ""
    """In base 64. It is empty if the photo cannot be read, and `problem` says why."""
    problem: str = ""
    windows: list[tuple[Feature, str]] = field(default_factory=list)
    """Each with its corners, as SVG's `points`."""


def longest_px(photos: int) -> int:
    return int(np.clip((ALL_PIXELS / max(photos, 1)) ** 0.5, LEAST_PX, MOST_PX))


def jpeg_of(image: Image, quality: int) -> str:
    """In base 64."""
    PIL.Image.fromarray(image).save(packed := io.BytesIO(), "JPEG", quality=quality)
    return base64.b64encode(packed.getvalue()).decode()


def pictures_of(file: Path, photo: Feature, windows: list[Feature], longest: int) -> list[Picture]:
    """A panorama gives four views all around, with each window in the nearest."""
    camera, image, problem = camera_of(photo), None, ""
    try:
        image = read_again(file, longest, camera.size).image
    except PhotoError as error:
        problem = error.problem
    views, outlines = camera.views[::2], list(map(corners_of, windows))
    pictures = [Picture(f"{photo['photo_id']}-{at}", view.size, problem=problem) for at, view in enumerate(views)]
    for window, corners in zip(windows, outlines, strict=True):
        at = round((bearings_of(camera.rays(corners.mean(0))) + 180) / 90) % 4 if camera.is_panorama else 0
        if np.isfinite(points := camera.to_view(views[at], corners)).all():
            pictures[at].windows.append((window, " ".join(map(str, points.round().astype(int).ravel().tolist()))))
    for picture, view in zip(pictures, views, strict=True):
        picture.jpeg = "" if image is None else jpeg_of(camera.picture(image, view), 72)
    return pictures
