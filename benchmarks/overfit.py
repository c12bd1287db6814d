"""Shows that a CornerFormer preset can learn a few crops by heart: python benchmarks/overfit.py INDEX.jsonl [PRESET]"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from affine import Affine
from mansard.engine.modeling.cornerformer.network import CornerFormer
from mansard.engine.modeling.model_files import new_network
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.graph import Graph
from mansard.engine.roofs.reconstruction.predictor import Crop, RoofPredictor
from mansard.engine.runtime.devices import choose_device
from mansard.training.api import RATES
from mansard.training.batches import Batch
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.roofs import examples_of
from mansard.training.tasks.cornerformer.losses import roof_losses
from mansard.training.tasks.cornerformer.targets import batch_of
from mansard.training.trainer import Schedule, fit
from mansard.training.transforms.roof_crops import reading_crop
from mansard.training.validation.roof_metrics import roof_counts

CROPS, SIDE, STEPS = 3, 64, 160


class SameCrops:
    def __init__(self, index: Path, stride: int) -> None:
        self.stride, rng = stride, np.random.default_rng(0)
        examples = examples_of(read_index(index, ROOFS)[:CROPS], Detail.MAIN)
        self.crops = [reading_crop(example, (SIDE, SIDE), False, rng) for example in examples]

    def draw(self, rng: np.random.Generator, scale: int) -> Batch:
        return batch_of(self.crops, self.stride)

    def losses(self, network: CornerFormer, batch: Batch) -> dict[str, torch.Tensor]:
        return roof_losses(network, batch)


def main(index: str, preset: str = "paper") -> None:
    torch.manual_seed(0)
    network, device = new_network("reader", preset), choose_device()
    task = SameCrops(Path(index), network.config.stride)
    schedule = Schedule(0, STEPS, 0, RATES[preset], keep_norms=False)
    with TemporaryDirectory() as folder:
        fit(network, task, schedule, device, Path(folder, "checkpoint"), lambda state, share: None)
    counts = []
    for crop in task.crops:
        ((_, candidate),) = RoofPredictor(network, device).read(
            [Crop(crop.image, crop.prompt, Affine.identity())], crop.detail
        )
        counts.append(roof_counts(crop.graph, Graph.of_polygons(candidate.faces if candidate else []), SIDE))
    print(f"{preset}: {sum(parameter.numel() for parameter in network.parameters()):,} parameters, {STEPS} steps")
    for name, (hits, found, true) in zip(("corners", "edges", "regions"), sum(counts), strict=True):
        print(f"{name}: {hits} right of {found} found and {true} true")


if __name__ == "__main__":
    main(*sys.argv[1:])
