"""The roof of a building that is only known to fill a frame: a picture of it, or a box drawn round it."""

from collections.abc import Sequence
from typing import NamedTuple

from affine import Affine
from shapely import Polygon

from ..arrays import Image
from ..frames import move_shapes
from .detail import Detail
from .pipeline import crop_of
from .reconstruction.overlaps import Neighbourhood
from .reconstruction.predictor import RoofPredictor
from .types import Detection, ImageSource, Roof


class Frame(NamedTuple):
    source: ImageSource
    image: Image
    ground_from_image: Affine
    placed: Sequence[Polygon] = ()
    """Outlines that the roof must keep clear of."""


def framed_roofs(frames: Sequence[Frame], predictor: RoofPredictor, detail: Detail) -> list[list[Roof]]:
    prompts = [move_shapes(frame.ground_from_image, predictor.locate(frame.image, detail)) for frame in frames]
    crops = [
        crop_of(frame.source, prompt, detail).without_prompt() for frame, prompt in zip(frames, prompts, strict=True)
    ]
    candidates = {index: candidate for index, candidate, _ in predictor.predict(crops, detail)}
    return [
        Neighbourhood(frame.source.extent, frame.placed).place(Detection(prompts[index]), candidates[index])
        for index, frame in enumerate(frames)
    ]
