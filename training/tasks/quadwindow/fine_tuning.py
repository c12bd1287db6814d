"""Fine-tunes the window network on the user's photos mostly as they are, since their next ones will be alike."""

import numpy as np
from affine import Affine
from numpy.random import Generator

from ....engine.facades.predictor import usual_scale
from ....engine.frames import move_shapes, warp, warp_mask
from ...batches import Batch
from ...datasets.facades import Facade
from ...transforms.augment import recolour
from ...transforms.perspective import framed
from .targets import targets
from .task import PIXELS_PER_SAMPLED_CELL, WindowTask

PLAIN_SHARE = 0.6


def plain_view(facade: Facade, side: int, rng: Generator) -> Facade:
    """Never mirrored: the side that the light comes from, and how labels sit on windows, are there to be learnt."""
    frame, size = np.array(facade.image.shape[1::-1]), (side, side)
    scale = usual_scale(facade.image) * rng.lognormal(0, 0.1) * rng.lognormal(0, 0.05, 2)
    centre = frame / 2 + rng.uniform(-1, 1, 2) * (np.abs(frame - side / scale) / 2 + 0.04 * frame)
    if facade.unknown is not None and facade.unknown.mean() > 0.5 and len(facade.windows):
        centre = np.array(rng.choice(facade.windows).centroid.coords[0]) + rng.uniform(-0.3, 0.3, 2) * side / scale
    view_from_photo = Affine.translation(side / 2, side / 2) @ Affine.scale(*scale) @ Affine.translation(*-centre)
    unknown = np.zeros(size, bool) if facade.unknown is None else warp_mask(facade.unknown, view_from_photo, size)
    return framed(warp(facade.image, view_from_photo, size), move_shapes(view_from_photo, facade.windows), unknown)


class FineTuningTask(WindowTask):
    """The other views are warped and corrupted as the base's were, so that it does not forget those."""

    def _example(self, side: int, rng: Generator) -> Batch:
        if rng.random() > PLAIN_SHARE:
            return super()._example(side, rng)
        seen = plain_view(self.facades[rng.choice(len(self.facades), p=self.chances)], side, rng)
        return {"image": recolour(seen.image, rng, 0.5), **targets(seen, side**2 // PIXELS_PER_SAMPLED_CELL, rng)}
