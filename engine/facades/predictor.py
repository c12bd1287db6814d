"""Finds the windows of a photo with QuadWindow."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import shapely
import torch

from ..arrays import Array, Image
from ..io.photos.reading import Photo
from ..modeling.cards import version_of
from ..modeling.inference import for_inference
from ..modeling.model_files import load_network
from ..modeling.quadwindow.network import QuadWindow
from ..runtime.devices import Device, choose_device
from .geometry.quads import agreed, distinct, is_convex, ordered
from .geometry.seams import joined

PIXELS, LONGEST_PX = 768 * 576, 1600
"""A photo is resized to about so many pixels, and never to a longer side than this."""
SMALL_PX, MANY = 15, 12
"""A photo with many windows whose median is under this size, such as a tower block's, is read again enlarged."""
LARGE_PX = 160
"""A close-up is read again at half the size, at which fewer other things pass for windows."""
MOST_WINDOWS, LEAST_CENTRE, LEAST_CONFIDENCE, SMALLEST_PX2 = 3000, 0.1, 0.4, 48
VOTERS = 800
"""So many of the likeliest cells also propose a quadrangle, and a window is the mean of those that agree."""
CELLS_STEP = 64
"""Cells are padded to a multiple of this. oneDNN keeps its kernels for each new shape, at several megabytes a photo."""


class Windows(NamedTuple):
    quads: Array
    """(n, 4, 2) pixels: top left, bottom left, bottom right, top right."""
    confidence: Array


def usual_scale(image: Image) -> float:
    """By how much a photo is enlarged for the network."""
    return float(min((PIXELS / image[..., 0].size) ** 0.5, LONGEST_PX / max(image.shape)))


class WindowPredictor:
    def __init__(self, network: QuadWindow, device: Device) -> None:
        self.network, self.device = device.place(for_inference(network, device.precision)), device

    @torch.inference_mode()
    def _candidates(self, image: Image, size: Array) -> tuple[Array, Array, int]:
        """Quadrangles on the image at another size, their confidence, and how many of them come from peaks."""
        shrinks = size[0] < 0.9 * image.shape[1]
        resized = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        with self.device.autocast():
            features = self.network.look(self.device.tensor(resized[None]))
            chances = features.centres.sigmoid().flatten()
            peaks, voters = (
                cells[own > LEAST_CENTRE]
                for own, cells in (features.peaks(MOST_WINDOWS), chances.topk(min(VOTERS, len(chances))))
            )
            cells = torch.cat([peaks, voters[~torch.isin(voters, peaks)]])
            if not len(cells):
                return np.empty((0, 4, 2)), np.empty(0), 0
            padded = torch.nn.functional.pad(cells, (0, -len(cells) % CELLS_STEP))
            stages, quality = self.network.outline(features, padded[None])
        confidence = chances[cells] ** 0.3 * quality[0, : len(cells)].sigmoid() ** 0.7
        quads = ordered(stages[-1, 0, : len(cells)].cpu().numpy().astype(float).clip(0, size))
        return quads, confidence.cpu().numpy().astype(float), len(peaks)

    def _windows(self, image: Image, scale: float) -> Windows:
        frame = np.array(image.shape[1::-1])
        size = np.maximum(np.round(frame * scale / 32).astype(int), 1) * 32
        quads, confidence, peaks = self._candidates(image, size)
        sound = is_convex(quads) & (shapely.area(shapely.polygons(quads)) > SMALLEST_PX2)
        best = np.argsort(-confidence[:peaks])
        best = best[sound[best] & (confidence[best] > LEAST_CONFIDENCE)]
        means = agreed(quads[best], quads[sound], confidence[sound] ** 3)
        found = np.where(is_convex(means)[:, None, None], means, quads[best])
        kept = distinct(found)
        return Windows(ordered(found[kept] / size * frame), confidence[best[kept]])

    def detect(self, image: Image) -> Windows:
        """The windows of an upright photo, most confident first: convex, inside it, and each once."""
        scale = usual_scale(image)
        windows = self._windows(image, scale)
        sizes = shapely.area(shapely.polygons(windows.quads)) ** 0.5 * scale
        if len(sizes) >= MANY and np.median(sizes) < SMALL_PX:
            return self._windows(image, min(2 * scale, LONGEST_PX / max(image.shape)))
        if len(sizes) and np.median(sizes) > LARGE_PX:
            return self._windows(image, scale / 2)
        return windows

    def windows_of(self, photo: Photo) -> Windows:
        """The windows in all of a photo's views, in the full photo's pixels."""
        camera, found = photo.camera, []
        for view in camera.views:
            quads, confidence = self.detect(picture := camera.picture(photo.image, view))
            found.append(((quads * np.divide(view.size, picture.shape[1::-1])).clip(0, view.size), confidence))
        return Windows(*joined(camera, found) if camera.is_panorama else found[0])


@lru_cache(maxsize=2)
def _kept(model: Path | None, written: tuple[int, ...], device: str) -> WindowPredictor:
    return WindowPredictor(load_network("windows", model), choose_device(device))


def load_window_predictor(model: str | Path | None = None, device: str = "auto") -> WindowPredictor:
    return _kept(*version_of(model), device)
