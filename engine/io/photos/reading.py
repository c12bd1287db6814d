"""Reads a photo upright and reduced, with what its tags say."""

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import PIL.Image

from ...arrays import Image, Size
from ...errors import InputError
from . import panoramas
from .camera import FULL_CIRCLE, VIEW_SHARE, Camera
from .capture import Capture
from .copies import RECTIFIED
from .decoding import exif_of, opened, upright_pixels, upright_size
from .exif import read_capture
from .finding import OTHER_ENDINGS
from .tags import Tags, read_tags


@dataclass(frozen=True)
class Photo:
    image: Image
    """Upright, and reduced."""
    size: Size
    """Of the upright photo in full."""
    capture: Capture
    is_rectified: bool = False
    """Whether it is one of Mansard's own views of a wall."""

    @property
    def camera(self) -> Camera:
        return Camera(self.size, self.capture.field_of_view)


class PhotoError(InputError):
    """A photo that cannot be used, with what is known of it."""

    def __init__(self, path: Path, status: str, problem: str, capture: Capture) -> None:
        super().__init__(f"{path} cannot be used: {problem}.")
        self.status, self.problem, self.capture = status, problem, capture


def _tags(file: PIL.Image.Image, path: Path) -> list[Tags]:
    return read_tags(exif_of(file), file.info.get("xmp"), path)


def captures_of(paths: Iterable[Path]) -> Iterator[Capture]:
    """The tags of those photos that have readable ones."""
    for path in filter(os.path.isfile, paths):
        with suppress(Exception), opened(path) as file:
            yield read_capture(_tags(file, path), upright_size(file))


def _photo(file: PIL.Image.Image, path: Path, longest_px: int, sources: list[Tags], capture: Capture) -> Photo:
    size, tags = upright_size(file), ChainMap(*sources)
    is_tagged, area = panoramas.is_tagged(tags), panoramas.cropped_area(tags, size)
    is_rectified = tags.get("ImageDescription") == RECTIFIED
    if is_rectified or not (is_tagged or panoramas.may_be_panorama(size, capture.field_of_view)):
        return Photo(upright_pixels(file, path, longest_px), size, capture, is_rectified)
    image = upright_pixels(file, path, round(longest_px / VIEW_SHARE * area[2]))
    if is_tagged or panoramas.looks_like_panorama(image, size):
        width = round(size[0] / area[2])
        sphere = panoramas.whole_sphere(image, area)
        return Photo(sphere, (width, max(width // 2, 1)), replace(capture, field_of_view=FULL_CIRCLE))
    shrink = min(longest_px / image.shape[1], 1)
    return Photo(cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA), size, capture)


def read_photo(path: str | os.PathLike[str], longest_px: int) -> Photo:
    """Reads a photo with at most `longest_px` along the longer side of each view, or raises `PhotoError`."""
    path, capture = Path(path), Capture()
    try:
        if not path.is_file():
            raise OSError("it is missing, or is not a file that can be opened")
        if path.suffix.lower() in OTHER_ENDINGS:
            raise OSError(f"Mansard does not read {path.suffix} files, so save it as JPEG")
        with opened(path) as file:
            capture = read_capture(sources := _tags(file, path), upright_size(file))
            return _photo(file, path, longest_px, sources, capture)
    except PIL.Image.DecompressionBombError:
        raise PhotoError(path, "too large", "it has more than 200 megapixels", capture) from None
    except MemoryError:
        raise PhotoError(path, "too large", "there is not enough memory for it, so save it as JPEG", capture) from None
    except PIL.UnidentifiedImageError:
        raise PhotoError(path, "unreadable", "it is not a JPEG, PNG, TIFF, WebP or HEIC image", capture) from None
    except Exception as error:  # Decoders raise many kinds on a damaged file.
        problem = getattr(error, "strerror", None) or str(error).strip() or "it is damaged"
        raise PhotoError(path, "unreadable", problem, capture) from error


def read_again(path: str | os.PathLike[str], longest_px: int, size: Size) -> Photo:
    """The photo whose windows were found at `size`. It may have been scaled since, but has to have the same shape."""
    photo = read_photo(path, longest_px)
    if abs(photo.size[0] * size[1] / (photo.size[1] * size[0]) - 1) > 0.01:
        problem = "it has been turned, cropped or replaced since its windows were found"
        raise PhotoError(Path(path), "unreadable", problem, photo.capture)
    return replace(photo, size=size)
