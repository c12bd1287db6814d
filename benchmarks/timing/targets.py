"""Mansard's side of each target for speed, beside its baseline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from mansard import extract_windows, vectorize_roofs
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pictures import Picture, central_roofs
from mansard.engine.runtime.devices import Device, choose_device
from mansard.training.datasets.indexes import ROOFS, read_index

from . import baselines, inputs
from .clocks import best, command, seconds
from .inputs import METRES_PER_PIXEL
from .unet import unet_km2

SETS = {"sga21": Detail.MAIN, "roofvec": Detail.MAIN, "enschede": Detail.FINE, "sofia": Detail.FINE}
CROPS_PER_SET, PHOTOS, WARM_UP_KM2, OUTSIDE_KM2 = 60, 10, 0.05, 0.25
"""At a `size` of 1."""


def _compare(baseline: str, theirs: float, ours: float, target: float | None = None) -> None:
    verdict = f"; the target of {target:g} is {'met' if theirs / ours >= target else 'NOT met'}" if target else ""
    print(f"    {baseline}: {theirs:.3g} s; Mansard is {theirs / ours:.3g} times as fast{verdict}", flush=True)


def _vectorize(raster: Path, detail: str = "main") -> int:
    (output := raster.with_suffix(".gpkg")).unlink(missing_ok=True)
    return vectorize_roofs(raster, output, detail=detail, device="cpu").buildings


def km2(folder: Path, size: float) -> None:
    """File to GeoPackage."""
    tile = inputs.suburb_tile(folder)
    raster, small = inputs.repeated(tile, size), inputs.repeated(tile, min(WARM_UP_KM2, size))
    for detail in "main", "outline":
        _vectorize(small, detail)
        began, density = time.perf_counter(), _vectorize(raster, detail) / size
        ours = (time.perf_counter() - began) / size
        cold = command("roofs", raster, "-o", folder / f"{detail}.gpkg", "--detail", detail, "--device", "cpu")
        print(f"1 km², --detail {detail}, {density:,.0f} buildings: {ours:.3g} s warm", flush=True)
        print(f"    the command, on {size:g} km²: {cold.seconds:.3g} s", flush=True)
        if detail == "outline":
            _compare("a U-Net alone, in ONNX Runtime", unet_km2(METRES_PER_PIXEL), ours, 1)
            continue
        mask_rcnn = partial(baselines.mask_rcnn_km2, tile, METRES_PER_PIXEL, density)
        _compare("Mask R-CNN at its chips' own size", mask_rcnn(), ours, 10)
        _compare("the same, enlarging them to torchvision's default of 800 px", mask_rcnn(chip_px=800), ours)
        if choose_device("cpu").precision == torch.bfloat16:
            _compare("the same at their own size, in bf16", mask_rcnn(bf16=True), ours)


def roof(folder: Path, size: float) -> None:
    """From a bare crop to faces, locating included: the mean of four sets."""
    predictor, times = load_roof_models(device="cpu").predictor, []
    for name, detail in SETS.items():
        rows = read_index(inputs.data_file(f"roofs/{name}/val.jsonl"), ROOFS)[: max(round(CROPS_PER_SET * size), 2)]
        pictures = [Picture(row.image(), row.metres_per_pixel) for row in rows]
        central_roofs(pictures[:2], predictor, detail)
        times.append(seconds(partial(central_roofs, pictures, predictor, detail)) / len(rows))
    print(f"a roof from a bare crop: {1000 * (ours := sum(times) / len(times)):.3g} ms")
    _compare("HEAT, an estimate", baselines.heat_estimate(), ours, 60)


def photo(folder: Path, size: float) -> None:
    """From JPEGs to a GeoPackage."""
    paths = inputs.photos(folder / "photos", max(round(PHOTOS * size), 2))

    def extract(count: int) -> int:
        (folder / "survey.gpkg").unlink(missing_ok=True)
        return extract_windows(paths[:count], folder / "survey.gpkg", device="cpu").windows

    theirs = baselines.mask_rcnn_photo(paths[0], windows := extract(1))
    for work, count in (f"a 12-megapixel photo with {windows} windows", 1), (f"each of {len(paths)}", len(paths)):
        print(f"{work}: {(ours := best(partial(extract, count), 2) / count):.3g} s")
        _compare("Mask R-CNN on the photo resized to 1,024 px", theirs, ours, 15)


def outside(folder: Path, size: float) -> None:
    """The processor time of a whole job on one thread, less that under `Device.autocast`, where every network runs."""
    tile, autocast, threads = inputs.suburb_tile(folder), Device.autocast, torch.get_num_threads()
    raster, in_networks = inputs.repeated(tile, OUTSIDE_KM2 * size), []

    @contextmanager
    def timed(device: Device) -> Iterator[None]:
        began = time.thread_time()
        with autocast(device):
            yield
        in_networks.append(time.thread_time() - began)

    torch.set_num_threads(1)
    _vectorize(inputs.repeated(tile, WARM_UP_KM2 / 5))
    with patch.object(Device, "autocast", timed):
        began, buildings = time.process_time(), _vectorize(raster)
        whole = time.process_time() - began
    torch.set_num_threads(threads)
    networks, rest = (1000 * each / buildings for each in (sum(in_networks), whole - sum(in_networks)))
    print(f"a building, on one core: {networks:.3g} ms in the networks and {rest:.3g} ms outside them")
    print(f"    the target of under 1.5 ms outside is {'met' if rest < 1.5 else 'NOT met'}", flush=True)
