"""Roofs from plain pictures with no georeferencing, through the same steps as a scene's."""

from collections.abc import Sequence

import shapely
from affine import Affine

from ..arrays import Array, Image, Size
from ..frames import move_shapes
from ..io.raster.resampling import read_picture
from .box_prompts import Frame, framed_roofs
from .detail import Detail
from .detection.segmenter import BuildingSegmenter
from .pipeline import reconstruct_scene
from .reconstruction.predictor import RoofPredictor
from .types import ImageSource, Roof


class Picture:
    """An image as a piece of ground whose origin is its top-left corner."""

    ground_from_earth = Affine.identity()

    def __init__(self, image: Image, metres_per_pixel: float) -> None:
        self.image, self.metres_per_pixel = image, metres_per_pixel
        self.ground_from_image = Affine.scale(metres_per_pixel)
        self.extent = move_shapes(self.ground_from_image, shapely.box(0, 0, *image.shape[1::-1]))

    def read(self, ground_from_out: Affine, size: Size) -> tuple[Image, Array]:
        return read_picture(self.image, ~ground_from_out @ self.ground_from_image, size)


def central_roofs(pictures: Sequence[Picture], predictor: RoofPredictor, detail: Detail) -> list[list[Roof]]:
    """The roof of the building that each picture frames."""
    return framed_roofs([Frame(each, each.image, each.ground_from_image) for each in pictures], predictor, detail)


def all_roofs(
    source: ImageSource, segmenter: BuildingSegmenter, predictor: RoofPredictor, detail: Detail
) -> list[Roof]:
    steps = reconstruct_scene(source, segmenter.blocks(source, source.extent), predictor, detail, source.extent)
    return [roof for step in steps for roof in step.roofs]
