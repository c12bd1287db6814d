"""Times Mansard and its baselines in one run, on an idle machine: python benchmarks/speed.py"""

import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import torchvision
from mansard import vectorize_roofs
from mansard.engine.frames import move_shapes
from mansard.engine.rendered.painting import BLOCK_M
from mansard.engine.rendered.scene import render_scene
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.pictures import Picture
from mansard.engine.roofs.scene import crop_of
from mansard.engine.roofs.tools import load_tools
from mansard.training.indexes import ROOFS, read_index

DATA = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data")
SETS = {"sga21": Detail.MAIN, "roofvec": Detail.MAIN, "enschede": Detail.FINE, "sofia": Detail.FINE}
RESNETS_IN_HEAT = 21
"""HEAT takes as long for a roof as this many passes of a ResNet-50 over 256 pixels."""
CHIP_PX, CHIP_STEP_PX, BLOCKS = 512, 384, 6


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@torch.inference_mode()
def baseline(network: torch.nn.Module, side: int) -> float:
    """The best of three passes in eager fp32, with random weights."""
    return min(seconds(lambda: network.eval()(torch.rand(1, 3, side, side))) for _ in range(3))


def per_roof(name: str, detail: Detail) -> float:
    """From a picture and a hint to closed faces."""
    reader, rows = load_tools(device="cpu").reader, read_index(DATA / "roofs" / name / "val.jsonl", ROOFS)
    pictures = [Picture(row.image(), row.metres_per_pixel) for row in rows]
    hinted = [(each, move_shapes(each.ground_from_image, reader.locate(each.image, detail))) for each in pictures]
    return seconds(lambda: list(reader.read([crop_of(*pair, detail) for pair in hinted], detail))) / len(rows)


def per_km2(metres_per_pixel: float) -> float:
    with TemporaryDirectory() as folder:
        render_scene(raster := Path(folder, "scene.tif"), (BLOCKS, BLOCKS), metres_per_pixel, seed=7)
        return (
            seconds(lambda: vectorize_roofs(raster, Path(folder, "roofs.gpkg"), device="cpu"))
            / (BLOCKS * BLOCK_M / 1000) ** 2
        )


def main() -> None:
    if DATA.is_dir():
        heat = RESNETS_IN_HEAT * baseline(torchvision.models.resnet50(), 256)
        ours = sum(per_roof(*pair) for pair in SETS.items()) / len(SETS)
        print(f"a roof: {1000 * ours:.0f} ms, HEAT {1000 * heat:.0f} ms, {heat / ours:.0f} times faster")
    else:
        print(f"a roof: skipped, since the data is not in {DATA}")
    chip = baseline(torchvision.models.detection.maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=2), CHIP_PX)
    for metres in 0.3, 0.1:
        ours, theirs = per_km2(metres), chip * (1000 / metres / CHIP_STEP_PX) ** 2
        print(f"1 km² at {metres} m: {ours:.0f} s, Mask R-CNN {theirs:.0f} s, {theirs / ours:.1f} times faster")


if __name__ == "__main__":
    main()
