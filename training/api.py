"""The ways to train a model: on data set indexes, on rasters with their labels, or on labelled photos.

Each takes the fields of `Run` as further arguments, and the same call goes on from where one was stopped.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch

from ..engine.errors import InputError
from ..engine.io.outputs import check_not_input
from ..engine.io.raster.mosaic import open_mosaic
from ..engine.io.vector.reading import Area, Vector, vector_file
from ..engine.roofs.detail import Detail
from ..engine.runtime.devices import choose_device
from .labels.roofs import read_roof_labels
from .labels.skipped import Skipped
from .labels.windows import read_window_labels
from .model_folder import SKIPPED
from .plans.datasets import Datasets, dataset_plan
from .plans.roofs import roof_plan
from .plans.windows import window_plan
from .runs import Run, train_model
from .trainer import State

RATES = {"compact": 1e-3, "paper": 3e-4, None: 4e-4}
"""The peak learning rate for each preset, and for fine-tuning on indexes."""
Announce = Callable[[str, Skipped], None]
"""Is told in words which labels were read, and where those are that were skipped."""


def train(kind: str, datasets: Datasets, output: Path, *, preset: str | None = None, **options: Any) -> State:
    """Trains the network for `kind` roofs, buildings or windows. With `preset` it starts from ImageNet."""
    run = Run(output, **options)
    if preset not in RATES:
        raise InputError(f"There is no preset {preset!r}. Choose {' or '.join(filter(None, RATES))}.")
    torch.manual_seed(run.seed)
    return train_model(
        dataset_plan(kind, datasets, preset, run.base, RATES[preset], choose_device(run.device)), run, preset
    )


def tune_roofs(
    rasters: Sequence[str | Path],
    labels: Vector,
    output: Path,
    *,
    area: Area | None = None,
    label_kind: str = "auto",
    detail: Detail | str = Detail.MAIN,
    bands: Sequence[int] | None = None,
    crs: str | None = None,
    pixel_size: float | None = None,
    stretch: Sequence[float] | None = None,
    announce: Announce = lambda summary, skipped: None,
    **options: Any,
) -> State:
    """Trains the segmenter and the roof predictor. `area` is where every building has a label."""
    run = Run(output, **options)
    check_not_input(output / SKIPPED, [vector_file(labels)])
    with open_mosaic(rasters, bands, crs, pixel_size, stretch=stretch) as mosaic:
        read = read_roof_labels(labels, mosaic, area, label_kind)
        announce(" ".join([read.summary(), *mosaic.remarks]), skipped := read.skipped.on_map(mosaic))
        plan = roof_plan(mosaic, read, Detail(detail), run.base, choose_device(run.device))
        return train_model(plan, run, skipped=skipped)


def tune_windows(
    labels: Sequence[Path],
    output: Path,
    *,
    photos: Path | None = None,
    announce: Announce = lambda summary, skipped: None,
    **options: Any,
) -> State:
    """`photos` is their folder, for masks and for photos that are not where the labels say."""
    run = Run(output, **options)
    read = read_window_labels(labels, photos)
    announce(read.summary(), Skipped())
    return train_model(window_plan(read, run.base, choose_device(run.device)), run)
