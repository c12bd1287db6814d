"""The finder and the reader of a model, loaded on a device once and kept."""

import time
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..cards import model_files, version_of
from ..devices import Device, choose_device
from ..journal import method_digest
from ..models import folder_with, load_network
from .finder import Finder
from .reader import Reader

SUBURB_BUILDINGS_PER_KM2 = 1000
FINDER_PIXELS_PER_ROOF, FINDER_PIXELS_PER_PIXEL = 24_000, 0.9
"""What a roof costs from crop to features, and a block's pixel with its halo and reading, in the finder's own time."""


class Tools:
    def __init__(self, model: Path | None, device: Device) -> None:
        self.model, self.device = model, device

    @cached_property
    def finder(self) -> Finder:
        return Finder(load_network("finder", self.model), self.device)

    @cached_property
    def reader(self) -> Reader:
        return Reader(load_network("reader", self.model), self.device)

    @cached_property
    def digest(self) -> str:
        """Of the engine's code, and the cards and weights."""
        return method_digest(
            path for role in ("finder", "reader") for path in model_files(folder_with(role, self.model))
        )

    @cached_property
    def _seconds_per_pixel(self) -> float:
        image = np.zeros((224, 224, 3), np.uint8)
        self.finder.chances(image)
        began = time.perf_counter()
        self.finder.chances(image)
        return (time.perf_counter() - began) / 224**2

    def seconds_for(self, km2: float, footprints: int | None) -> float:
        """A rough time for an area: for the given number of footprints, or else as if it were a suburb."""
        roofs = km2 * SUBURB_BUILDINGS_PER_KM2 if footprints is None else footprints
        pixels = km2 * 1e6 / self.finder.metres_per_pixel**2 if footprints is None else 0
        return self._seconds_per_pixel * (pixels * FINDER_PIXELS_PER_PIXEL + roofs * FINDER_PIXELS_PER_ROOF)


@lru_cache(maxsize=2)
def _kept(model: Path | None, written: tuple[int, ...], device: str) -> Tools:
    return Tools(model, choose_device(device))


def load_tools(model: str | Path | None = None, device: str = "auto") -> Tools:
    return _kept(*version_of(model), device)
