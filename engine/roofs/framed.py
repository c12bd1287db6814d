"""The roof of a building that is only known to fill a frame: a picture of it, or a box drawn round it."""

from collections.abc import Sequence
from typing import NamedTuple

from affine import Affine
from shapely import Polygon

from ..arrays import Image
from ..frames import move_shapes
from .blocks import Found
from .detail import Detail
from .finder import Ground
from .neighbours import Neighbourhood
from .reader import Reader
from .roof import Roof
from .scene import crop_of


class Frame(NamedTuple):
    ground: Ground
    image: Image
    ground_from_image: Affine
    placed: Sequence[Polygon] = ()
    """Outlines that the roof must keep clear of."""


def framed_roofs(frames: Sequence[Frame], reader: Reader, detail: Detail) -> list[list[Roof]]:
    hints = [move_shapes(frame.ground_from_image, reader.locate(frame.image, detail)) for frame in frames]
    crops = [crop_of(frame.ground, hint, detail).unhinted() for frame, hint in zip(frames, hints, strict=True)]
    sketches = dict(reader.read(crops, detail))
    return [
        Neighbourhood(frame.ground.extent, frame.placed).place(Found(hints[index]), sketches[index])
        for index, frame in enumerate(frames)
    ]
