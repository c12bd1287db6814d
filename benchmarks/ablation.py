"""Trains QuadWindow briefly with one part left out, and scores it: python benchmarks/ablation.py PART [STEPS [SEED]]

PART is `nothing`, `perspective` or `rendering`. Without rendering nothing tells corners apart, so the
windows are then the boxes round the points, as in RepPoints. Needs the data in MANSARD_DATA.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from mansard.engine.modeling.model_files import save_model
from mansard.engine.modeling.quadwindow.network import QuadWindow
from mansard.engine.modeling.quadwindow.points import FirstPoints, Refinement
from mansard.engine.modeling.quadwindow.presets import PRESETS
from mansard.engine.runtime.devices import choose_device
from mansard.training.batches import Batch
from mansard.training.datasets.facades import facades_of
from mansard.training.datasets.indexes import WINDOWS, read_index
from mansard.training.tasks.quadwindow.task import WindowTask
from mansard.training.trainer import Schedule, fit
from mansard.training.validation.evaluation import evaluate

FACADES = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data") / "facades"


class WithoutRendering(WindowTask):
    def losses(self, network: QuadWindow, batch: Batch) -> dict[str, torch.Tensor]:
        return {name: loss for name, loss in super().losses(network, batch).items() if name != "render"}


def boxed(points: torch.Tensor) -> torch.Tensor:
    (left, top), (right, bottom) = points[..., :4, :].amin(-2).unbind(-1), points[..., :4, :].amax(-2).unbind(-1)
    corners = torch.stack([left, top, left, bottom, right, bottom, right, top], -1).unflatten(-1, (4, 2))
    return torch.cat([corners, points[..., 4:, :]], -2)


def predict_boxes() -> None:
    first, refine = FirstPoints.at, Refinement.forward
    FirstPoints.at = lambda *arguments: boxed(first(*arguments))
    Refinement.forward = lambda *arguments: (boxed((refined := refine(*arguments))[0]), refined[1])


def main(part: str, steps: int = 800, seed: int = 0) -> None:
    torch.manual_seed(seed)
    if part == "rendering":
        predict_boxes()
    network = QuadWindow(replace(PRESETS["compact"], perspective=part != "perspective"), pretrained=True)
    sets = [facades_of(read_index(index, WINDOWS)) for index in sorted(FACADES.glob("*/train.jsonl"))]
    task = (WithoutRendering if part == "rendering" else WindowTask)(sets)
    with TemporaryDirectory() as folder:
        schedule = Schedule(0, steps, seed, 1e-3, keep_norms=False)
        state = fit(network, task, schedule, choose_device(), Path(folder, "checkpoint"), lambda state, share: None)
        save_model(Path(folder), {"windows": network}, {})
        for name in "street", "etrims":
            scores = evaluate("windows", FACADES / name / "val.jsonl", model=Path(folder))
            print(f"without {part}, {steps} steps in {state.seconds:.0f} s, {name}: {scores}")


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
