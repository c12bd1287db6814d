"""The scene pipeline: predicts the roofs of each block's buildings, and resolves their overlaps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import shapely
from affine import Affine
from shapely import Polygon

from ..arrays import Image
from ..frames import move_shapes
from ..runtime.executors import ProgressCallback
from .detail import Detail
from .detection.tiling import Block
from .reconstruction.confidence import judged
from .reconstruction.crops import LARGEST, margin
from .reconstruction.overlaps import Neighbourhood
from .reconstruction.predictor import Crop, RoofPredictor, cut
from .reconstruction.shared_walls import with_shared_walls
from .types import Detection, ImageSource, Roof

LEAST_PRESENCE = 0.4
"""Below this a detection is dropped, and a footprint keeps its own outline and gets no faces."""
FINEST_METRES = 0.07
"""No crop has finer pixels than this, so finer imagery is read from its overviews."""


@dataclass(frozen=True)
class Placed:
    roofs: list[Roof]
    covered_by_others: int
    """Buildings that got no roof, since their neighbours' roofs cover them."""


@dataclass(frozen=True)
class Step(Placed):
    """A block that is done."""

    coverage: shapely.Geometry
    share_done: float


def _silent(share: float) -> None:
    pass


def patch(source: ImageSource, bounds: Sequence[float], room: float) -> tuple[Image, Affine]:
    """A box and `room` metres round it, on the imagery's own pixels or a multiple of them, and `ground_from_patch`."""
    box = np.reshape(bounds, (2, 2)) + [[-room], [room]]
    needed = max(FINEST_METRES, float(np.ptp(box, axis=0).max()) / (2 * LARGEST))
    pixel = source.metres_per_pixel * max(int(needed / source.metres_per_pixel), 1)
    low = np.floor(box[0] / pixel)
    width, height = (np.ceil(box[1] / pixel) - low).astype(int).clip(1).tolist()
    ground_from_patch = Affine.scale(pixel) @ Affine.translation(*low)
    return source.read(ground_from_patch, (width, height))[0], ground_from_patch


def crop_of(source: ImageSource, prompt: Polygon, detail: Detail) -> Crop:
    span = float(np.ptp(np.reshape(prompt.bounds, (2, 2)), axis=0).max())
    image, ground_from_patch = patch(source, prompt.bounds, 0.2 * span + 1.5 * margin(span))
    return cut(image, move_shapes(~ground_from_patch, prompt), ground_from_patch.a, detail, ground_from_patch)


def predict_and_place(
    source: ImageSource,
    detections: list[Detection],
    predictor: RoofPredictor,
    detail: Detail,
    neighbourhood: Neighbourhood,
    on_progress: ProgressCallback = _silent,
) -> list[list[Roof]]:
    """Each building's roofs, in the order of their confidence."""
    crops, kept = [], []
    for each in detections:
        on_progress(0)
        crops.append(crop_of(source, each.prompt, detail))
    for done, (index, candidate, presence) in enumerate(predictor.predict(crops, detail), 1):
        each = replace(detections[index], confidence=detections[index].confidence * presence)
        if each.footprint is not None or each.confidence >= LEAST_PRESENCE:
            kept.append((each, candidate if presence >= LEAST_PRESENCE else None))
        on_progress(done / len(detections))
    kept.sort(key=lambda pair: -pair[0].confidence * pair[1].confidence if pair[1] else 0)
    return [neighbourhood.place(*pair) for pair in kept]


def reconstruct_block(
    source: ImageSource,
    detections: list[Detection],
    predictor: RoofPredictor,
    detail: Detail,
    on_progress: ProgressCallback = _silent,
) -> Placed:
    """The roofs of one block's buildings, with no regard to other blocks.

    Where two roofs overlap, the one with the higher confidence keeps the overlap.
    """
    placed = predict_and_place(source, detections, predictor, detail, Neighbourhood(source.extent), on_progress)
    roofs = list(chain(*placed))
    if all(each.footprint is None for each in detections):
        roofs = judged(roofs, [each.prompt for each in detections])
    return Placed(with_shared_walls(roofs), placed.count([]))


def within(area: shapely.Geometry, blocks: Iterable[Block]) -> Iterator[Block]:
    """Keeps the buildings whose middle is in `area`, so that runs on adjoining areas share none."""
    for block in blocks:
        yield replace(
            block, detections=[each for each in block.detections if area.intersects(each.prompt.point_on_surface())]
        )


def fit_together(extent: shapely.Geometry, blocks: Iterable[tuple[Block, Placed]]) -> Iterator[Step]:
    """Resolves overlaps between the roofs of two blocks: the earlier block keeps the overlap."""
    neighbourhood = Neighbourhood(extent)
    for block, placed in blocks:
        left = neighbourhood.admit(placed.roofs)
        neighbourhood.forget_far_from(block.ahead)
        roofs = sorted(chain(*left), key=lambda roof: (roof.footprint or 0, roof.outline.bounds[1]))
        yield Step(roofs, placed.covered_by_others + left.count([]), block.coverage, block.share_done)


def reconstruct_scene(
    source: ImageSource, blocks: Iterable[Block], predictor: RoofPredictor, detail: Detail, area: shapely.Geometry
) -> Iterator[Step]:
    """The roofs of the buildings whose middle is in `area`, one block after the other."""
    placed = ((block, reconstruct_block(source, block.detections, predictor, detail)) for block in within(area, blocks))
    return fit_together(source.extent, placed)
