"""Finds the windows of a photo with QuadWindow."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely
import torch

from ..arrays import Array, Image
from ..cards import CARD, read_card
from ..devices import Device, choose_device
from ..models import load_network
from .quads import distinct, is_convex, ordered
from .quadwindow.network import QuadWindow

PIXELS, LONGEST_PX = 768 * 576, 1600
"""A photo is resized to about so many pixels, and never to a longer side than this."""
SMALL_PX, MANY = 15, 12
"""A photo with many windows whose median is under this size, such as a tower block's, is read again enlarged."""
MOST_WINDOWS, LEAST_CENTRE, LEAST_CONFIDENCE, SMALLEST_PX2 = 3000, 0.1, 0.45, 16


class Windows(NamedTuple):
    quads: Array
    """(n, 4, 2) pixels: top left, bottom left, bottom right, top right."""
    confidence: Array


def usual_scale(image: Image) -> float:
    """By how much a photo is enlarged for the network."""
    return float(min((PIXELS / image[..., 0].size) ** 0.5, LONGEST_PX / max(image.shape)))


class Detector:
    def __init__(self, network: QuadWindow, device: Device) -> None:
        self.network, self.device = device.place(network), device

    @torch.inference_mode()
    def candidates(self, image: Image, scale: float) -> Windows:
        """All that the network proposes at one scale, best first, in the image's pixels."""
        frame = np.array(image.shape[1::-1])
        size = np.maximum(np.round(frame * scale / 32).astype(int), 1) * 32
        resized = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA if scale < 0.9 else cv2.INTER_LINEAR)
        with self.device.autocast():
            features = self.network.look(self.device.tensor(resized[None]))
            chances, cells = features.peaks(MOST_WINDOWS)
            count = max(int((chances > LEAST_CENTRE).sum()), 1)
            stages, quality = self.network.outline(features, cells[:, :count])
        confidence, order = (chances[0, :count] ** 0.3 * quality[0].sigmoid() ** 0.7).sort(descending=True)
        quads = stages[-1, 0, order].cpu().numpy().astype(float).clip(0, size)
        return Windows(ordered(quads / size * frame), confidence.cpu().numpy().astype(float))

    def _windows(self, image: Image, scale: float) -> Windows:
        quads, confidence = self.candidates(image, scale)
        large = shapely.area(shapely.polygons(quads)) * scale**2 > SMALLEST_PX2
        (good,) = np.nonzero((confidence > LEAST_CONFIDENCE) & large & is_convex(quads))
        kept = good[distinct(quads[good])]
        return Windows(quads[kept], confidence[kept])

    def detect(self, image: Image) -> Windows:
        """The windows of an upright photo, surest first: convex, inside it, and each once."""
        scale = usual_scale(image)
        windows = self._windows(image, scale)
        if (
            len(windows.quads) >= MANY
            and np.median(shapely.area(shapely.polygons(windows.quads))) ** 0.5 * scale < SMALL_PX
        ):
            return self._windows(image, min(2 * scale, LONGEST_PX / max(image.shape)))
        return windows


@lru_cache(maxsize=2)
def _kept(model: Path | None, written: int, device: str) -> Detector:
    return Detector(load_network("windows", model), choose_device(device))


def load_detector(model: str | Path | None = None, device: str = "auto") -> Detector:
    if model is None:
        return _kept(None, 0, device)
    read_card(folder := Path(model))
    return _kept(folder.resolve(), (folder / CARD).stat().st_mtime_ns, device)
