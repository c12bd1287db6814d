"""The scene pipeline: reads, closes and places the buildings of each block."""

from collections.abc import Generator, Iterable, Iterator, Sequence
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


def _sketches(
    ground: Ground, found: list[Found], reader: Reader, detail: Detail, shares: tuple[float, float]
) -> Generator[Step, None, list[tuple[Found, Sketch | None]]]:
    """Reads buildings, reporting progress between two shares. Returns them with the surest roof first."""
    crops, read = [], []
    for each in found:
        crops.append(crop_of(ground, each.hint, detail))
        yield Step(shares[0])
    for index, sketch in reader.read(crops, detail):
        read.append((found[index], sketch))
        yield Step(float(np.interp(len(read), (0, len(found) + 1), shares)))
    return sorted(read, key=lambda pair: -pair[1].confidence if pair[1] else 0)


def read_scene(
    ground: Ground, blocks: Iterable[Block], reader: Reader, detail: Detail, area: shapely.Geometry
) -> Iterator[Step]:
    """The roofs of the buildings whose middle is in `area`, so that runs on adjoining areas share none.

    Where two roofs claim the same ground, the surer one keeps it. Where the finder took several buildings for
    one and the reader drew one of them, the rest is read in a second round.
    """
    neighbourhood, share = Neighbourhood(ground.extent), 0.0
    for block in blocks:
        found = [each for each in block.found if area.intersects(each.hint.point_on_surface())]
        before, share = share, max(share, block.share_done)
        first = yield from _sketches(ground, found, reader, detail, (before, share))
        placed = [neighbourhood.place(*pair) for pair in first]
        rests = [rest for each in found if each.footprint is None for rest in neighbourhood.rest_of(each)]
        second = yield from _sketches(ground, rests, reader, detail, (share, share))
        roofs = [roof for parts in placed + [neighbourhood.place(*pair) for pair in second] for roof in parts]
        neighbourhood.forget_above(block.frontier)
        roofs.sort(key=lambda roof: (roof.footprint or 0, roof.outline.bounds[1]))
        yield Step(share, roofs, block.coverage, sum(not parts for parts in placed))
