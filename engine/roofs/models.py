"""The segmenter and the roof predictor of a model, loaded on a device once and kept."""

import time
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..modeling.cards import model_files, version_of
from ..modeling.model_files import folder_with, load_network
from ..runtime.cache import method_digest
from ..runtime.devices import Device, choose_device
from ..runtime.memory import limit_kernel_caches
from .detection.segmenter import BuildingSegmenter
from .reconstruction.predictor import RoofPredictor

SUBURB_BUILDINGS_PER_KM2 = 1000
SEGMENTER_PIXELS_PER_ROOF, SEGMENTER_PIXELS_PER_PIXEL = 70_000, 2.0
"""The cost of a roof, and of a block's pixel with its halo, in units of the segmenter's time for one pixel."""


class RoofModels:
    def __init__(self, model: Path | None, device: Device) -> None:
        self.model, self.device = model, device

    @cached_property
    def segmenter(self) -> BuildingSegmenter:
        return BuildingSegmenter(load_network("finder", self.model), self.device)

    @cached_property
    def predictor(self) -> RoofPredictor:
        return RoofPredictor(load_network("reader", self.model), self.device)

    @cached_property
    def digest(self) -> str:
        """Of the engine's code, and the cards and weights."""
        return method_digest(
            path for role in ("finder", "reader") for path in model_files(folder_with(role, self.model))
        )

    @cached_property
    def _seconds_per_pixel(self) -> float:
        image = np.zeros((224, 224, 3), np.uint8)
        self.segmenter.chances(image)
        began = time.perf_counter()
        self.segmenter.chances(image)
        return (time.perf_counter() - began) / 224**2

    def seconds_for(self, km2: float, footprints: int | None) -> float:
        """A rough time for an area: for the given number of footprints, or else as if it were a suburb."""
        roofs = km2 * SUBURB_BUILDINGS_PER_KM2 if footprints is None else footprints
        pixels = km2 * 1e6 / self.segmenter.metres_per_pixel**2 if footprints is None else 0
        return self._seconds_per_pixel * (pixels * SEGMENTER_PIXELS_PER_PIXEL + roofs * SEGMENTER_PIXELS_PER_ROOF)


@lru_cache(maxsize=2)
def _kept(model: Path | None, written: tuple[int, ...], device: str) -> RoofModels:
    limit_kernel_caches()
    return RoofModels(model, choose_device(device))


def load_roof_models(model: str | Path | None = None, device: str = "auto") -> RoofModels:
    return _kept(*version_of(model), device)
