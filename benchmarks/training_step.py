"""Times a step of fine-tuning the roof predictor, on an idle CPU: python benchmarks/training_step.py"""

from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from mansard.engine.modeling.model_files import load_network
from mansard.engine.roofs.detail import Detail
from mansard.engine.runtime.devices import choose_device
from mansard.training.batches import batches
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.roofs import examples_of
from mansard.training.tasks.cornerformer.task import RoofTask
from mansard.training.trainer import Schedule, fit
from timing.clocks import seconds
from timing.inputs import data_file

STEPS = 20


def main() -> None:
    """The plain way has PyTorch's default memory layout and optimiser, and trains every layer."""
    task = RoofTask([examples_of(read_index(data_file("roofs/sga21/val.jsonl"), ROOFS), Detail.MAIN)])
    network, device = load_network("reader").requires_grad_(True).train(), choose_device("cpu")
    optimiser, drawn = torch.optim.AdamW(network.parameters(), 1e-4), batches(task.draw, 0, 0, 1, device)

    def plain() -> None:
        for _ in range(STEPS):
            optimiser.zero_grad()
            sum(task.losses(network, next(drawn)).values()).backward()
            optimiser.step()

    with TemporaryDirectory() as folder:
        theirs, schedule = seconds(plain), Schedule(0, STEPS, 0, 1e-4, keep_norms=True)
        state = fit(load_network("reader"), task, schedule, device, Path(folder, "checkpoint"), lambda *_: None)
    print(f"a step: {state.seconds / STEPS:.3g} s; the plain way: {theirs / STEPS:.3g} s")


if __name__ == "__main__":
    main()
