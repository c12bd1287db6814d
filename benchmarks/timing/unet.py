"""The fastest peer: a U-Net on EfficientNet-B0, the kind of network that RAMP uses, in ONNX Runtime."""

import io
import os
import warnings

import numpy as np
import timm
import torch
from torch import Tensor, nn

from .baselines import chips_per_km2
from .clocks import best

CHIP_PX, CHIP_OVERLAP, BATCHES = 256, 0.15, (1, 8)
WIDTHS, CLASSES = (256, 128, 64, 32, 16), 4


def _block(inputs: int, outputs: int) -> nn.Module:
    convolutions = (nn.Conv2d(width, outputs, 3, padding=1, bias=False) for width in (inputs, outputs))
    return nn.Sequential(*(nn.Sequential(each, nn.BatchNorm2d(outputs), nn.ReLU()) for each in convolutions))


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = timm.create_model("efficientnet_b0", features_only=True)
        deepest, *skips = reversed(self.encoder.feature_info.channels())
        inputs = np.add([deepest, *WIDTHS[:-1]], [*skips, 0]).tolist()
        self.decoder = nn.ModuleList(map(_block, inputs, WIDTHS))
        self.head = nn.Conv2d(WIDTHS[-1], CLASSES, 3, padding=1)

    def forward(self, chips: Tensor) -> Tensor:
        *skips, features = self.encoder(chips)
        for block in self.decoder:
            features = nn.functional.interpolate(features, scale_factor=2.0)
            features = block(torch.cat([features, skips.pop()], 1) if skips else features)
        return self.head(features)


def unet_km2(metres_per_pixel: float) -> float:
    """The network alone, at the better of two batch sizes, times the chips in a km²."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options, network, times = onnxruntime.SessionOptions(), UNet().eval(), []
    options.intra_op_num_threads = torch.get_num_threads()
    for batch in BATCHES:
        chips, model = torch.rand(batch, 3, CHIP_PX, CHIP_PX), io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(network, (chips,), model, input_names=["chips"], dynamo=False)
        session = onnxruntime.InferenceSession(model.getvalue(), options, ["CPUExecutionProvider"])
        times.append(best(lambda: session.run(None, {"chips": chips.numpy()}), 5) / batch)  # noqa: B023
    return min(times) * chips_per_km2(metres_per_pixel, CHIP_PX, CHIP_OVERLAP)
