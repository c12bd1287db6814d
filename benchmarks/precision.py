"""What half precision costs in accuracy, on any CPU: python benchmarks/precision.py

Products take half-precision numbers and are summed in fp32, as bf16 processors and GPUs do it. That is emulated,
since it is very slow without such instructions. All other operations run in the precision that autocast gives them.
"""

import os
from pathlib import Path
from typing import Any

import torch
from mansard.engine.facades.predictor import WindowPredictor
from mansard.engine.modeling.model_files import load_network
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.detection.segmenter import BuildingSegmenter
from mansard.engine.roofs.reconstruction.predictor import RoofPredictor
from mansard.engine.runtime.devices import Device
from mansard.training.datasets.indexes import BUILDINGS, ROOFS, WINDOWS, read_index
from mansard.training.validation.evaluation import building_results, roof_results, scores, window_results
from torch.utils._python_dispatch import TorchDispatchMode

DATA = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data")
PRODUCTS = {"conv2d", "convolution", "linear", "matmul", "mm", "addmm", "bmm", "baddbmm"}


class SummedInFp32(TorchDispatchMode):
    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if operation.overloadpacket.__name__ not in PRODUCTS:
            return operation(*args, **kwargs or {})
        wide = [each.float() if isinstance(each, torch.Tensor) else each for each in args]
        return operation(*wide, **kwargs or {}).to(args[0].dtype)


def measure(device: Device) -> None:
    predictor, segmenter = (
        RoofPredictor(load_network("reader"), device),
        BuildingSegmenter(load_network("finder"), device),
    )
    predictor = WindowPredictor(load_network("windows"), device)
    for kind, index, fields, results in (
        ("roofs", "roofs/sga21", ROOFS, lambda rows: roof_results(rows, predictor, Detail.MAIN)),
        ("roofs", "roofs/enschede", ROOFS, lambda rows: roof_results(rows, predictor, Detail.FINE)),
        (
            "buildings",
            "buildings/florida",
            BUILDINGS,
            lambda rows: building_results(rows, segmenter, predictor, Detail.MAIN),
        ),
        ("windows", "facades/street", WINDOWS, lambda rows: window_results(rows, predictor)),
    ):
        counts = [each for _, each in results(read_index(DATA / index / "val.jsonl", fields))]
        print(device.precision, index, scores(kind, counts), flush=True)


if __name__ == "__main__":
    measure(Device("cpu", torch.float32))
    for precision in torch.bfloat16, torch.float16:
        with SummedInFp32():
            measure(Device("cpu", precision))
