"""The scene pipeline: reads, closes and places the buildings of each block."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ..arrays import Image
from ..frames import move_shapes
from .blocks import Block, Found
from .closing import Sketch
from .crops import LARGEST, margin
from .detail import Detail
from .finder import Ground
from .neighbours import Neighbourhood
from .reader import Crop, Reader, cut
from .roof import Roof

FINEST_METRES = 0.07
"""No crop has finer pixels than this, so finer imagery is read from its overviews."""


@dataclass(frozen=True)
class Step:
    """A piece of progress. The last step of a block carries its results."""

    share_done: float
    roofs: list[Roof] = field(default_factory=list)
    coverage: shapely.Geometry = field(default_factory=Polygon)
    covered_by_others: int = 0
    """Buildings that got no roof, since their neighbours' roofs cover them."""


def patch(ground: Ground, bounds: Sequence[float], room: float) -> tuple[Image, Affine]:
    """A box and `room` metres round it, on the imagery's own pixels or a multiple of them, and `ground_from_patch`."""
    box = np.reshape(bounds, (2, 2)) + [[-room], [room]]
    needed = max(FINEST_METRES, float(np.ptp(box, axis=0).max()) / (2 * LARGEST))
    pixel = ground.metres_per_pixel * max(int(needed / ground.metres_per_pixel), 1)
    low = np.floor(box[0] / pixel)
    width, height = (np.ceil(box[1] / pixel) - low).astype(int).clip(1).tolist()
    ground_from_patch = Affine.scale(pixel) @ Affine.translation(*low)
    return ground.read(ground_from_patch, (width, height))[0], ground_from_patch


def crop_of(ground: Ground, hint: Polygon, detail: Detail) -> Crop:
    span = float(np.ptp(np.reshape(hint.bounds, (2, 2)), axis=0).max())
    image, ground_from_patch = patch(ground, hint.bounds, 0.2 * span + 1.5 * margin(span))
    return cut(image, move_shapes(~ground_from_patch, hint), ground_from_patch.a, detail, ground_from_patch)


def read_scene(
    ground: Ground, blocks: Iterable[Block], reader: Reader, detail: Detail, area: shapely.Geometry
) -> Iterator[Step]:
    """The roofs of the buildings whose middle is in `area`, so that runs on adjoining areas share none."""
    neighbourhood, share = Neighbourhood(ground.extent), 0.0
    for block in blocks:
        found: list[Found] = [each for each in block.found if area.intersects(each.hint.point_on_surface())]
        crops = []
        for each in found:
            crops.append(crop_of(ground, each.hint, detail))
            yield Step(share)
        sketches: dict[int, Sketch | None] = {}
        for index, sketch in reader.read(crops, detail):
            sketches[index] = sketch
            yield Step(share + max(block.share_done - share, 0) * len(sketches) / (len(crops) + 1))
        # Where two roofs claim the same ground, the surer one keeps it.
        surest = sorted(sketches, key=lambda index: -sketch.confidence if (sketch := sketches[index]) else 0)
        placed = {index: neighbourhood.place(found[index], sketches[index]) for index in surest}
        neighbourhood.forget_above(block.frontier)
        share = max(share, block.share_done)
        roofs = [roof for index in sorted(placed) for roof in placed[index]]
        yield Step(share, roofs, block.coverage, sum(not parts for parts in placed.values()))
