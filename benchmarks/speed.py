"""Times Mansard and its baselines in one run, on an idle CPU: python benchmarks/speed.py [roof|km2|photo|training...]

Baselines run in eager fp32 with random weights. ONEDNN_MAX_CPU_ISA=AVX2 gives the ratios of a laptop with no bf16.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image
import torch
import torchvision
from mansard import extract_windows, vectorize_roofs
from mansard.engine.frames import move_shapes
from mansard.engine.modeling.cornerformer.network import CornerFormer
from mansard.engine.modeling.cornerformer.presets import PRESETS
from mansard.engine.modeling.model_files import load_network
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pictures import Picture
from mansard.engine.roofs.pipeline import crop_of
from mansard.engine.runtime.devices import choose_device
from mansard.engine.synthetic.facades import paint_photo, random_walls
from mansard.engine.synthetic.painting import BLOCK_M
from mansard.engine.synthetic.scene import render_scene
from mansard.training.batches import batches
from mansard.training.datasets.indexes import ROOFS, read_index
from mansard.training.datasets.roofs import examples_of
from mansard.training.tasks.cornerformer.task import RoofTask
from mansard.training.trainer import Schedule, fit

DATA = Path(__file__).parent.parent / os.environ.get("MANSARD_DATA", "../shared/data")
SETS = {"sga21": Detail.MAIN, "roofvec": Detail.MAIN, "enschede": Detail.FINE, "sofia": Detail.FINE}
RESNETS_IN_HEAT = 21
"""HEAT takes as long for a roof as this many passes of a ResNet-50 over 256 pixels."""
CHIP_PX, CHIP_STEP_PX, BLOCKS = 512, 384, 6
PHOTO_PX, PHOTOS, STEPS = (4000, 3000), 12, 20


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@torch.inference_mode()
def best(work: Callable[[], object], rounds: int = 3) -> float:
    return min(seconds(work) for _ in range(rounds))


def show(work: str, ours: float, baseline: str, theirs: float) -> None:
    print(f"{work}: {ours:.3g} s; {baseline}: {theirs:.4g} s; {theirs / ours:.1f} times faster", flush=True)


def mask_rcnn() -> torch.nn.Module:
    torch.manual_seed(0)
    return torchvision.models.detection.maskrcnn_resnet50_fpn(weights_backbone=None, num_classes=2).eval()


def _per_roof(name: str, detail: Detail) -> float:
    """From a picture and a prompt to closed faces."""
    predictor, rows = load_roof_models(device="cpu").predictor, read_index(DATA / "roofs" / name / "val.jsonl", ROOFS)
    pictures = [Picture(row.image(), row.metres_per_pixel) for row in rows]
    hinted = [(each, move_shapes(each.ground_from_image, predictor.locate(each.image, detail))) for each in pictures]
    return seconds(lambda: list(predictor.read([crop_of(*pair, detail) for pair in hinted], detail))) / len(rows)


def roof() -> None:
    resnet, paper = torchvision.models.resnet50().eval(), CornerFormer(PRESETS["paper"]).eval()
    heat = RESNETS_IN_HEAT * best(lambda: resnet(torch.rand(1, 3, 256, 256)))
    show("a roof", sum(_per_roof(*pair) for pair in SETS.items()) / len(SETS), "HEAT", heat)
    inputs = torch.rand(1, 256, 256, 3) * 255, torch.zeros(1, 64, 64), torch.tensor([1])
    show("the paper preset's network alone, at 256 px", best(lambda: paper(*inputs), 2), "HEAT", heat)


def km2() -> None:
    network = mask_rcnn()
    chip = best(lambda: network(torch.rand(1, 3, CHIP_PX, CHIP_PX)))
    for metres in 0.3, 0.1:
        with TemporaryDirectory() as folder:
            render_scene(raster := Path(folder, "scene.tif"), (BLOCKS, BLOCKS), metres, seed=7)
            assert load_roof_models(device="cpu").segmenter and load_roof_models(device="cpu").predictor
            took = seconds(lambda: vectorize_roofs(raster, raster.with_suffix(".gpkg"), device="cpu"))
        chips = (1000 / metres / CHIP_STEP_PX) ** 2
        show(f"1 km² at {metres} m", took / (BLOCKS * BLOCK_M / 1000) ** 2, "Mask R-CNN", chip * chips)


def photo() -> None:
    rng, network, half = np.random.default_rng(0), mask_rcnn(), (PHOTO_PX[0] // 2, PHOTO_PX[1] // 2)
    image = cv2.resize(paint_photo(random_walls(rng, 5, [7], half, 25), half, rng), PHOTO_PX)
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.jpg") for number in range(PHOTOS)]
        for path in paths:
            PIL.Image.fromarray(image).save(path, quality=92)
        theirs = best(lambda: network([torchvision.io.decode_image(str(paths[0])) / 255]), 2)
        for work, some in ("a 12-megapixel JPEG", paths[:1]), (f"each of {PHOTOS}", paths):
            took = best(lambda: extract_windows(some, Path(folder, "out.gpkg"), device="cpu", overwrite=True))  # noqa: B023
            show(work, took / len(some), "Mask R-CNN", theirs)


def training() -> None:
    """The plain way has PyTorch's default memory layout and optimiser, and trains every layer."""
    task = RoofTask([examples_of(read_index(DATA / "roofs" / "sga21" / "val.jsonl", ROOFS), Detail.MAIN)])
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
    show("a step of fine-tuning the roof predictor", state.seconds / STEPS, "the plain way", theirs / STEPS)


if __name__ == "__main__":
    for part in roof, km2, photo, training:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            if part in (roof, training) and not DATA.is_dir():
                print(f"{part.__name__}: skipped, since the data is not in {DATA}")
            else:
                part()
