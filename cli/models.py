"""`mansard train` and `mansard evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..engine.roofs.detail import Detail
from .display import console, progress_bar
from .options import DetailLevel, Device, DeviceName, Kind, Model, Overwrite, parse_dataset

KindOfNetwork = Annotated[
    Kind, Argument(help="roofs for the reader of roof graphs, buildings for the finder, or windows.")
]
LOG_STEPS = 200


def train(
    kind: KindOfNetwork,
    dataset: Annotated[
        list[str],
        Option(
            metavar="INDEX.jsonl[:DETAIL]...",
            help="Data set indexes. DETAIL says how fine one's labels go, if not --detail.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")],
    more_datasets: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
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
    """Train a model on labelled data. If it is stopped, the same command goes on from where it was."""
    from ..training import jobs
    from ..training.loop import State

    with progress_bar() as show:

        def report(state: State, share: float) -> None:
            losses = "  ".join(f"{name} {loss:.3f}" for name, loss in state.losses.items())
            show(share, f"step {state.step}")
            if state.step % LOG_STEPS == 0:
                console.print(f"{share:4.0%}  step {state.step}  {losses}")

        state = jobs.train(
            kind.value,
            [parse_dataset(text, detail) for text in dataset + (more_datasets or [])],
            output,
            minutes=minutes,
            steps=steps,
            preset=preset,
            base=model,
            seed=seed,
            device=device.value,
            overwrite=overwrite,
            report=report,
        )
    console.print(f"Trained for {state.step:,} steps in {state.seconds / 60:.1f} minutes.\nWrote {output}")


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
    from ..training import evaluation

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
