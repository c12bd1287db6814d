"""Finds photos, and reads them upright and reduced."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pillow_heif
from PIL.ExifTags import Base
from PIL.Image import Transpose

from ...arrays import Image, Size
from ...errors import InputError
from .camera import Camera
from .capture import Capture
from .exif import BAD_TAGS, read_capture

ENDINGS = {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".heic", ".heif", ".hif"}
OTHER_ENDINGS = {".dng", ".arw", ".cr2", ".cr3", ".nef", ".orf", ".raf", ".rw2", ".avif", ".jxl", ".insp"}
"""Of photos that cannot be read. They get a status, unless the camera has saved a readable one beside them."""
FORMATS = "JPEG", "PNG", "TIFF", "WEBP", "HEIF"
MOST_PIXELS = 16_384 * 12_288
"""The largest of the sensors that are sold as 200 megapixels."""
SYSTEM_NAMES = ".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"
TURNS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}

pillow_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = PIL.Image.MAX_IMAGE_PIXELS and max(PIL.Image.MAX_IMAGE_PIXELS, MOST_PIXELS)
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


@dataclass(frozen=True)
class Photo:
    image: Image
    """Upright, and reduced."""
    size: Size
    """Of the upright photo in full."""
    capture: Capture

    @property
    def camera(self) -> Camera:
        return Camera(self.size, self.capture.field_of_view)


class PhotoError(InputError):
    """A photo that cannot be used, with what is known of it."""

    def __init__(self, path: Path, status: str, problem: str, capture: Capture) -> None:
        super().__init__(f"{path} cannot be used: {problem}.")
        self.status, self.problem, self.capture = status, problem, capture


def _in_counting_order(path: Path) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.casefold()) for part in path.parts]


def _inside(folder: Path, skipped: Path | None) -> list[Path]:
    """A folder that cannot be listed is returned like a photo, so that it gets a status."""
    found: list[Path] = []
    seen = {os.path.realpath(skipped)} if skipped else set()
    for top, folders, names in os.walk(folder, onerror=lambda e: found.append(Path(e.filename)), followlinks=True):
        seen.add(os.path.realpath(top))
        visible = sorted(name for name in folders if not name.startswith(SYSTEM_NAMES))
        folders[:] = [name for name in visible if os.path.realpath(Path(top, name)) not in seen]
        files = [Path(top, name) for name in names if name[0] != "."]
        readable = [file for file in files if file.suffix.lower() in ENDINGS]
        stems = {file.stem for file in readable}
        others = [file for file in files if file.suffix.lower() in OTHER_ENDINGS and file.stem not in stems]
        found.extend(readable + others)
    return sorted(found, key=_in_counting_order)


def find_photos(sources: Iterable[str | os.PathLike[str]], skipped: Path | None = None) -> list[Path]:
    """The files named and the photos at any depth in the folders named, each once. `skipped` is a subfolder."""
    found: dict[str, Path] = {}
    for source in sources:
        if not os.path.exists(source):
            raise InputError(f"There is no file or folder {source}.")
        for path in _inside(Path(source), skipped) if os.path.isdir(source) else [Path(source)]:
            found.setdefault(os.path.realpath(path), path)
    if not found:
        raise InputError("No photo was found. Mansard reads JPEG, PNG, TIFF, WebP and HEIC files.")
    return list(found.values())


def _header(file: PIL.Image.Image) -> tuple[Size, Transpose | None, Capture]:
    """The upright size, the turn that is still to be made, and the tags."""
    exif = PIL.Image.Exif()
    with suppress(*BAD_TAGS):
        exif = file.getexif()
    # Pillow turns a TIFF itself.
    turn = None if file.format == "TIFF" else TURNS.get(exif.get(Base.Orientation, 1))
    size = (file.height, file.width) if turn and exif[Base.Orientation] > 4 else file.size
    return size, turn, read_capture(exif, size)


def _reduced(file: PIL.Image.Image, longest_px: int) -> PIL.Image.Image:
    scale = min(longest_px / max(file.size), 1)
    small = max(round(file.width * scale), 1), max(round(file.height * scale), 1)
    file.draft("RGB", small)
    if file.mode.startswith(("I", "F")):
        deep = np.nan_to_num(cv2.resize(np.asarray(file, np.float32), small, interpolation=cv2.INTER_AREA))
        file = PIL.Image.fromarray((deep.clip(0) * (255 / max(deep.max(), 1e-6))).astype(np.uint8))
    colour = file if file.mode == "RGB" else file.convert("RGB")
    return colour.resize(small, PIL.Image.Resampling.HAMMING, reducing_gap=2)


def _is_panorama(photo: Photo, xmp: str) -> bool:
    """By its tags. Failing those, a 2:1 image through no ordinary lens that is huge, or whose two ends join."""
    if re.search(r"ProjectionType\W+equirectangular", xmp, re.IGNORECASE):
        return True
    width, height = photo.size
    if abs(width - 2 * height) > 2 or width < 1000 or (photo.capture.field_of_view or 360) < 130:
        return False
    seam, beside = (
        np.abs(photo.image[:, inset].astype(int) - photo.image[:, -1 - inset]).mean()
        for inset in (0, photo.image.shape[1] // 40)
    )
    return bool(width > 5000 or seam + 1 < beside / 2)


def captures_of(paths: Iterable[Path]) -> Iterator[Capture]:
    """The tags of those photos that have readable ones."""
    for path in filter(os.path.isfile, paths):
        with suppress(Exception), PIL.Image.open(path, formats=FORMATS) as file:
            if file.width * file.height <= MOST_PIXELS:
                yield _header(file)[2]


def read_photo(path: str | os.PathLike[str], longest_px: int) -> Photo:
    """Reads a photo with at most `longest_px` along its longer side, or raises `PhotoError`."""
    path, capture = Path(path), Capture()
    try:
        if not path.is_file():
            raise OSError("it is missing, or is not a file that can be opened")
        if path.suffix.lower() in OTHER_ENDINGS:
            raise OSError(f"Mansard does not read {path.suffix} files, so save it as JPEG")
        with path.open("rb") as stream, PIL.Image.open(stream, formats=FORMATS) as file:
            if file.width * file.height > MOST_PIXELS:
                raise PIL.Image.DecompressionBombError
            size, turn, capture = _header(file)
            small = _reduced(file, longest_px)
            photo = Photo(np.array(small if turn is None else small.transpose(turn)), size, capture)
            is_panorama = _is_panorama(photo, str(file.info.get("xmp")))
    except PIL.Image.DecompressionBombError:
        raise PhotoError(path, "too large", "it has more than 200 megapixels", capture) from None
    except MemoryError:
        raise PhotoError(path, "too large", "there is not enough memory for it, so save it as JPEG", capture) from None
    except PIL.UnidentifiedImageError:
        raise PhotoError(path, "unreadable", "it is not a JPEG, PNG, TIFF, WebP or HEIC image", capture) from None
    except Exception as error:  # Decoders raise many kinds on a damaged file.
        problem = getattr(error, "strerror", None) or str(error).strip() or "it is damaged"
        raise PhotoError(path, "unreadable", problem, capture) from error
    if is_panorama:
        raise PhotoError(path, "panorama", "it is a 360-degree panorama, in which straight lines bend", capture)
    return photo


def read_again(path: str | os.PathLike[str], longest_px: int, size: Size) -> Photo:
    """The photo whose windows were found at `size`. It may have been scaled since, but has to have the same shape."""
    photo = read_photo(path, longest_px)
    if abs(photo.size[0] * size[1] / (photo.size[1] * size[0]) - 1) > 0.01:
        problem = "it has been turned, cropped or replaced since its windows were found"
        raise PhotoError(Path(path), "unreadable", problem, photo.capture)
    return replace(photo, size=size)
