"""Fine-tunes the window network, with some photos held out."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely
from rasterio.features import rasterize

from ...engine.arrays import Array
from ...engine.errors import InputError
from ...engine.facades.predictor import WindowPredictor
from ...engine.formatting import counted
from ...engine.modeling.cards import digest_of
from ...engine.modeling.model_files import load_network
from ...engine.runtime.devices import Device
from ..datasets.facades import UNLABELLED, WINDOW, Facade
from ..labels.windows import WindowLabels
from ..sampling import spread
from ..tasks.quadwindow.fine_tuning import FineTuningTask
from ..validation.evaluation import scores
from ..validation.types import VIEWS, Networks, Result, ValidationSet, View
from ..validation.window_metrics import window_counts
from .plan import TrainingPlan

LEAST_PHOTOS, HELD_OUT_SHARE, MOST_HELD_OUT = 3, 0.15, 16
RATES = {"windows": 2e-4}


def window_validation(facades: Sequence[Facade], device: Device, were_accepted: bool = False) -> ValidationSet:
    """Windows that `were_accepted` have the base's own outlines, so only whether they are found is compared."""
    masks = []
    for facade in facades:
        masks.append(np.zeros(facade.image.shape[:2], np.uint8))
        if len(facade.windows):
            rasterize(facade.windows, out=masks[-1], default_value=WINDOW)
        if facade.unknown is not None:
            masks[-1][facade.unknown] = UNLABELLED

    def figures_of(counts: Sequence[Array]) -> dict[str, float]:
        figures = scores("windows", counts)
        return {"window_f1": figures["window_f1"]} if were_accepted else figures

    def evaluate(networks: Networks) -> Result:
        predictor = WindowPredictor(networks["windows"], device)
        found = [predictor.detect(facade.image).quads for facade in facades]
        counts = [window_counts(facade.windows, *rest) for facade, *rest in zip(facades, masks, found, strict=True)]
        views = [
            View(facades[i].image, facades[i].windows, shapely.polygons(found[i])) for i in spread(len(found), VIEWS)
        ]
        return Result(np.array(counts), figures_of, views)

    return ValidationSet(
        counted(len(facades), "photo"),
        evaluate,
        unit="photo",
        labels_per_unit=sum(len(facade.windows) for facade in facades) / len(facades),
        share=HELD_OUT_SHARE,
        most=MOST_HELD_OUT,
    )


def window_plan(labels: WindowLabels, base: Path | None, device: Device) -> TrainingPlan:
    # A photo that was saved twice must not be on both sides.
    by_pixels = {hashlib.sha256(facade.image.tobytes()).digest(): facade for facade in labels.complete}
    glazed = [facade for facade in by_pixels.values() if len(facade.windows)]
    if len(glazed) < LEAST_PHOTOS:
        raise InputError(
            f"Training needs at least {LEAST_PHOTOS} photos with all their windows labelled, and has {len(glazed)}. "
            f"Label {LEAST_PHOTOS - len(glazed)} more, or mark them as reviewed in the viewer."
        )
    held_out = [
        glazed[index] for index in spread(len(glazed), min(round(HELD_OUT_SHARE * len(glazed)) or 1, MOST_HELD_OUT))
    ]
    trained_on = [
        facade for facade in by_pixels.values() if not any(facade is other for other in held_out)
    ] + labels.partial
    digest = digest_of(
        b"".join([*by_pixels, *(window.wkb for each in held_out + trained_on for window in each.windows)])
    )
    data = {"labels": "windows", "photos": len(held_out + trained_on), "digest": digest}
    were_accepted = labels.accepted > 0.25 * sum(len(facade.windows) for facade in labels.complete)
    networks = {"windows": load_network("windows", base)}
    return TrainingPlan(
        networks, FineTuningTask([trained_on]), RATES, window_validation(held_out, device, were_accepted), [data]
    )
