"""Times the networks alone on a CUDA GPU, and a whole job: python benchmarks/gpu.py"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from affine import Affine
from mansard import vectorize_roofs
from mansard.engine.facades.predictor import load_window_predictor
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.reconstruction.predictor import Crop
from mansard.engine.synthetic.scene import render_scene

ROOF_PX, BLOCK_PX, PHOTO = 128, 864, (576, 768, 3)


def rate(work: Callable[[], object], count: float) -> float:
    """The median of nine rounds, after one to warm up. Each ends with a copy to the host, which waits for the GPU."""
    moments = []
    for _ in range(10):
        work()
        moments.append(time.perf_counter())
    return count / float(np.median(np.diff(moments)))


def hipped_roof(rng: np.random.Generator) -> Crop:
    image = rng.integers(60, 110, (ROOF_PX, ROOF_PX, 3), np.uint8)
    corners = np.array([[12, 12], [116, 12], [116, 116], [12, 116], [48, 64], [80, 64]])
    for face in [0, 1, 5, 4], [1, 2, 5], [2, 3, 4, 5], [3, 0, 4]:
        cv2.fillPoly(image, [corners[face]], (rng.uniform(0.5, 1.2) * np.array([200, 110, 90])).tolist())
    return Crop(image, np.zeros((ROOF_PX // 4,) * 2, np.float32), Affine.identity())


def main() -> None:
    models, predictor, rng = (
        load_roof_models(device="cuda"),
        load_window_predictor(device="cuda"),
        np.random.default_rng(0),
    )
    crops = [hipped_roof(rng) for _ in range(models.device.batch_pixels // ROOF_PX**2)]
    block, photo = (rng.integers(256, size=shape, dtype=np.uint8) for shape in ((BLOCK_PX, BLOCK_PX, 3), PHOTO))
    km2 = (BLOCK_PX * models.segmenter.metres_per_pixel / 1000) ** 2
    print(torch.cuda.get_device_name())
    print(f"roofs: {rate(lambda: models.predictor.predictions(crops, Detail.MAIN), len(crops)):.0f} roofs a second")
    print(f"segmenter: {rate(lambda: models.segmenter.chances(block), km2):.1f} km² a second")
    print(f"windows: {rate(lambda: predictor.detect(photo), 1):.0f} photos a second")
    with TemporaryDirectory() as folder:
        render_scene(raster := Path(folder, "scene.tif"), (6, 6), 0.3, seed=7)
        for state in "cold", "warm":
            began = time.perf_counter()
            buildings = vectorize_roofs(raster, Path(folder, f"{state}.gpkg"), device="cuda").buildings
            print(f"file to GeoPackage, {state}: {buildings} houses in {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    main()
