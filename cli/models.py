"""`mansard train` and `mansard evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..engine.errors import InputError
from ..engine.formatting import counted
from ..engine.roofs.detail import Detail
from .display import console, progress_bar
from .imports import importing
from .options import (
    Bands,
    Crs,
    DetailLevel,
    Device,
    DeviceName,
    Kind,
    LabelKind,
    Model,
    Overwrite,
    PixelSize,
    Stretch,
    parse_area,
    parse_bands,
    parse_dataset,
    parse_stretch,
)

KindOfNetwork = Annotated[
    Kind, Argument(help="roofs for the roof predictor, buildings for the building segmenter, or windows.")
]
LOG_STEPS = 200
OPTIONS = {
    "--dataset": {"--preset"},
    "roofs --labels": {"--raster", "--area", "--polygons", "--bands", "--stretch", "--crs", "--pixel-size"},
    "windows --labels": {"--photos"},
}


def _check_sources(kind: Kind, dataset: object, labels: object, given: dict[str, object]) -> None:
    if bool(dataset) == bool(labels):
        raise InputError("Give either --labels or --dataset.")
    if labels and kind is Kind.BUILDINGS:
        raise InputError("With --labels, use mansard train roofs: it trains the building segmenter too.")
    source = "--dataset" if dataset else f"{kind} --labels"
    if unfit := [option for option, value in given.items() if value is not None and option not in OPTIONS[source]]:
        raise InputError(f"{unfit[0]} does not go with mansard train {source}.")
    if source == "roofs --labels" and not given["--raster"]:
        raise InputError("Give the imagery that the labels are for, with --raster.")


def train(
    kind: KindOfNetwork,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")],
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    raster: Annotated[
        list[str] | None, Option(metavar="RASTER...", help="For roofs: the imagery, as one file or adjoining tiles.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option(
            metavar="VECTOR[:LAYER]|FILE|FOLDER",
            help="For roofs: reviewed results, footprints, faces or edges. "
            "For windows: reviewed results, COCO, or a folder of LabelMe files or masks.",
        ),
    ] = None,
    area: Annotated[
        str | None,
        Option(
            metavar="VECTOR[:LAYER]|W,S,E,N",
            help="Where every building has a label. Only there does the model learn what is not a building.",
        ),
    ] = None,
    polygons: Annotated[LabelKind | None, Option(help="What the polygons are, if their shapes do not tell.")] = None,
    bands: Bands = None,
    stretch: Stretch = None,
    crs: Crs = None,
    pixel_size: PixelSize = None,
    photos: Annotated[
        Path | None, Option(metavar="FOLDER", help="For windows: the photos, if the labels do not say where they are.")
    ] = None,
    dataset: Annotated[
        list[str] | None,
        Option(
            metavar="INDEX.jsonl[:DETAIL]...",
            help="Data set indexes, in place of --labels. DETAIL says how fine one's labels go, if not --detail.",
        ),
    ] = None,
    minutes: Annotated[float, Option(help="The time budget.")] = 10,
    steps: Annotated[int | None, Option(help="A budget in steps instead, which makes the run repeat exactly.")] = None,
    preset: Annotated[
        str | None, Option(metavar="compact|paper", help="Start a new network from ImageNet instead of fine-tuning.")
    ] = None,
    detail: DetailLevel = Detail.MAIN,
    seed: Annotated[int, Option(min=0, help="Seeds the weights, the batches and their augmentation.")] = 0,
    model: Model = None,
    device: Device = DeviceName.AUTO,
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your labels, and say if it is better. If stopped, the same command goes on from there."""
    given: dict[str, object] = {"--raster": raster, "--area": area, "--polygons": polygons, "--photos": photos}
    given |= {"--bands": bands, "--stretch": stretch, "--crs": crs, "--pixel-size": pixel_size, "--preset": preset}
    _check_sources(kind, dataset, labels, given)
    if raster and len(labels or []) > 1:
        raise InputError("Give one layer of roof labels.")
    with importing():
        from ..engine.modeling.cards import read_card
        from ..training import api
        from ..training.model_folder import PICTURE, SKIPPED
        from ..training.trainer import State

    with progress_bar() as show:
        validations = 0

        def report(state: State, share: float) -> None:
            nonlocal validations
            show(share, f"step {state.step}")
            if len(state.scores) > max(validations, 1) or (not state.scores and state.step % LOG_STEPS == 0):
                losses = "  ".join(f"{name} {loss:.3f}" for name, loss in state.losses.items())
                score = f"loss {state.curve[-1][1]:.3f}  score {state.scores[-1][1]}" if state.scores else losses
                console.print(f"{share:4.0%}  step {state.step}  {score}")
                validations = len(state.scores)

        def announce(summary: str, skipped: object) -> None:
            console.print(summary)

        run: dict[str, Any] = {"minutes": minutes, "steps": steps, "base": model, "seed": seed, "report": report}
        run |= {"device": device.value, "overwrite": overwrite}
        listed = (dataset or raster or labels or []) + (more or [])
        if not labels:
            state = api.train(
                kind.value, [parse_dataset(text, detail) for text in listed], output, preset=preset, **run
            )
        elif kind is Kind.WINDOWS:
            state = api.tune_windows(list(map(Path, listed)), output, photos=photos, announce=announce, **run)
        else:
            state = api.tune_roofs(
                listed,
                labels[0],
                output,
                area=parse_area(area) if area else None,
                label_kind=polygons or LabelKind.AUTO,
                detail=detail,
                bands=parse_bands(bands) if bands else None,
                stretch=parse_stretch(stretch) if stretch else None,
                crs=crs,
                pixel_size=pixel_size,
                announce=announce,
                **run,
            )
    console.print(f"Trained for {counted(state.step, 'step')} in {state.seconds / 60:.1f} minutes.")
    if verdict := read_card(output).get("verdict"):
        console.print(verdict["text"])
    extras = [name for name in (PICTURE, SKIPPED) if (output / name).exists()]
    console.print(f"Wrote {output}" + f", with {' and '.join(extras)} in it" * bool(extras))


def evaluate(
    kind: KindOfNetwork,
    index: Annotated[Path, Argument(metavar="INDEX.jsonl", help="A data set index.")],
    save: Annotated[Path | None, Option(metavar="FOUND.jsonl", help="Also write the predictions.")] = None,
    detail: DetailLevel = Detail.MAIN,
    model: Model = None,
    device: Device = DeviceName.AUTO,
    overwrite: Overwrite = False,
) -> None:
    """Score a model on labelled data, and print the scores in percent as JSON."""
    with importing():
        from ..training.validation import evaluation

    with progress_bar() as show:
        scores = evaluation.evaluate(
            kind.value,
            index,
            detail=detail,
            model=model,
            device=device.value,
            save=save,
            overwrite=overwrite,
            report=lambda share: show(share, ""),
        )
    print(json.dumps(scores))
