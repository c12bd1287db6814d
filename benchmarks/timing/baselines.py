"""The seconds that other methods take. All have random weights, and run in fp32 unless they are told otherwise."""

import math
from pathlib import Path

import PIL.Image
import torch
import torchvision
from torchvision.transforms.functional import to_tensor

from .clocks import best

RESNETS_IN_HEAT = 21
"""An estimate: HEAT takes as long for a roof as this many passes of a ResNet-50 over 256 pixels."""
CHIP_PX, CHIP_OVERLAP, PHOTO_PX = 512, 0.25, 1024


def chips_per_km2(metres_per_pixel: float, chip_px: int, overlap: float) -> float:
    return (1000 / metres_per_pixel / (chip_px * (1 - overlap))) ** 2


@torch.inference_mode()
def heat_estimate() -> float:
    """HEAT itself does not run here."""
    resnet, crop = torchvision.models.resnet50().eval(), torch.rand(1, 3, 256, 256)
    return RESNETS_IN_HEAT * best(lambda: resnet(crop), 5)


def _mask_rcnn(objects: float, **sizes: int) -> torch.nn.Module:
    """With random weights it finds as many objects as it may, so it is held to the number that a picture has."""
    torch.manual_seed(0)
    options = {"weights_backbone": None, "num_classes": 2, "box_detections_per_img": math.ceil(objects)}
    return torchvision.models.detection.maskrcnn_resnet50_fpn(**options, **sizes).eval()


@torch.inference_mode()
def mask_rcnn_km2(
    raster: Path, metres_per_pixel: float, buildings_per_km2: float, chip_px: int = CHIP_PX, bf16: bool = False
) -> float:
    """The network alone on one chip, which it resizes to `chip_px`, times the chips in a km²."""
    network = _mask_rcnn(buildings_per_km2 * (CHIP_PX * metres_per_pixel / 1000) ** 2, min_size=chip_px)
    chip = to_tensor(PIL.Image.open(raster).crop((0, 0, CHIP_PX, CHIP_PX)))
    with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
        return best(lambda: network([chip])) * chips_per_km2(metres_per_pixel, CHIP_PX, CHIP_OVERLAP)


@torch.inference_mode()
def mask_rcnn_photo(path: Path, windows: float) -> float:
    """From the JPEG to masks at 1,024 px."""
    network = _mask_rcnn(max(windows, 1), min_size=PHOTO_PX, max_size=PHOTO_PX)

    def work() -> None:
        (photo := PIL.Image.open(path)).thumbnail((PHOTO_PX, PHOTO_PX), reducing_gap=1)
        network([to_tensor(photo)])

    return best(work)
