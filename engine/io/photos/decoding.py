"""Opens a photo's file, and decodes its pixels at a reduced size."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pillow_heif
from PIL.ExifTags import Base
from PIL.Image import Transpose

from ...arrays import Image, Size
from .tags import or_none

FORMATS = "JPEG", "PNG", "TIFF", "WEBP", "HEIF"
MOST_PIXELS = 16_384 * 12_288
"""The largest of the sensors that are sold as 200 megapixels."""
START_OF_SCAN = 0xDA
MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7]")
"""What cannot occur inside a JPEG's compressed pixels."""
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


@contextmanager
def opened(path: Path) -> Iterator[PIL.Image.Image]:
    with path.open("rb") as stream, PIL.Image.open(stream, formats=FORMATS) as file:
        if file.width * file.height > MOST_PIXELS:
            raise PIL.Image.DecompressionBombError
        yield file


def exif_of(file: PIL.Image.Image) -> PIL.Image.Exif:
    return or_none(file.getexif) or PIL.Image.Exif()


def orientation(file: PIL.Image.Image) -> int:
    """EXIF's number for the turn that is still to be made. Pillow turns a TIFF itself."""
    number = exif_of(file).get(Base.Orientation, 1)
    return int(number) if number in TURNS and file.format != "TIFF" else 1


def upright_size(file: PIL.Image.Image) -> Size:
    return (file.height, file.width) if orientation(file) > 4 else file.size


def _reduced(file: PIL.Image.Image, longest_px: int) -> PIL.Image.Image:
    scale = min(longest_px / max(file.size), 1)
    small = max(round(file.width * scale), 1), max(round(file.height * scale), 1)
    file.draft("RGB", small)
    if file.mode.startswith(("I", "F")):
        deep = np.nan_to_num(cv2.resize(np.asarray(file, np.float32), small, interpolation=cv2.INTER_AREA))
        file = PIL.Image.fromarray((deep.clip(0) * (255 / max(deep.max(), 1e-6))).astype(np.uint8))
    colour = file if file.mode == "RGB" else file.convert("RGB")
    return colour.resize(small, PIL.Image.Resampling.HAMMING, reducing_gap=2)


def _without_trailer(jpeg: bytes) -> io.BytesIO:
    """Some phones write a film or their own data where the end marker belongs. A JPEG that is cut short still fails."""
    at = 2
    while jpeg[at + 1] != START_OF_SCAN:
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    end = MARKER.search(jpeg, at + 2)
    # The decoder reads a few bytes ahead.
    return io.BytesIO(jpeg[: end.start() if end else None] + bytes(8))


def upright_pixels(file: PIL.Image.Image, path: Path, longest_px: int) -> Image:
    turn = TURNS.get(orientation(file))
    try:
        small = _reduced(file, longest_px)
    except OSError:
        if file.format not in ("JPEG", "MPO"):
            raise
        small = _reduced(PIL.Image.open(_without_trailer(path.read_bytes()), formats=["JPEG"]), longest_px)
    return np.array(small if turn is None else small.transpose(turn))
