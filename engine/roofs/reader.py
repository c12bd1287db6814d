"""Reads roofs with CornerFormer: the one way from a picture and a hint to faces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
import torch
from affine import Affine
from shapely import Polygon

from ..arrays import Array, Image
from ..devices import Device
from ..frames import move_shapes, paint, trace, warp
from .closing import Reading, Sketch, close
from .cornerformer.corner_decoder import ROOF
from .cornerformer.network import HINT_STRIDE, CornerFormer
from .crops import BOX_HINT, LOCATING_SIZE, crop_size, fit, locating_frame, turned_box, wall_angle
from .detail import Detail
from .graph import Graph

LOCATED = 0.35
"""Below a half, since a hint that is too large only costs pixels, while one too small cuts the roof."""


@dataclass(frozen=True)
class Crop:
    image: Image
    hint: Array
    out_from_crop: Affine

    def unhinted(self) -> "Crop":
        """For a hint from `Reader.locate`, which frames the roof well but would mislead as to its outline."""
        return replace(self, hint=np.zeros_like(self.hint))


def cut(image: Image, hint: Polygon, metres_per_pixel: float, detail: Detail, out_from_image: Affine) -> Crop:
    """The crop for the building that `hint` roughly outlines in `image`. Its roof will come in the frame `out`."""
    box_from_image, sides = turned_box(hint, wall_angle(image, hint), metres_per_pixel)
    size = crop_size(sides, metres_per_pixel, detail)
    crop_from_image = fit(sides, size) @ box_from_image
    mask = cv2.GaussianBlur(paint(move_shapes(crop_from_image, hint), size, HINT_STRIDE), (0, 0), 0.6)
    return Crop(warp(image, crop_from_image, size), mask, out_from_image @ ~crop_from_image)


class Reader:
    def __init__(self, network: CornerFormer, device: Device) -> None:
        self.network, self.device = device.place(network), device
        self.batch_pixels = device.batch_pixels

    def _inputs(self, images: Sequence[Image], hints: Sequence[Array], detail: Detail) -> Iterator[torch.Tensor]:
        return (self.device.tensor(np.array(part)) for part in (images, hints, [detail.code] * len(images)))

    @torch.inference_mode()
    def locate(self, image: Image, detail: Detail) -> Polygon:
        """A hint for the building that a picture frames: the picture's middle, if the network sees none."""
        frame = shapely.box(0, 0, *image.shape[1::-1])
        middle = frame.buffer(-0.1 * min(image.shape[:2]))
        crop_from_image = locating_frame(frame, wall_angle(image, middle))
        hint = paint(move_shapes(crop_from_image, frame), LOCATING_SIZE, HINT_STRIDE) * BOX_HINT
        with self.device.autocast():
            maps = self.network.look(*self._inputs([warp(image, crop_from_image, LOCATING_SIZE)], [hint], detail)).maps
        regions = trace(cv2.resize(maps[0, ROOF][0].sigmoid().cpu().numpy(), LOCATING_SIZE) > LOCATED)
        if not len(regions):
            return middle
        return move_shapes(~crop_from_image, Polygon(max(regions, key=shapely.area).exterior).simplify(0.8))

    @torch.inference_mode()
    def readings(self, crops: Sequence[Crop], detail: Detail) -> list[Reading]:
        """Runs the network on crops of one size."""
        with self.device.autocast():
            features, corners, edges = self.network(
                *self._inputs([c.image for c in crops], [c.hint for c in crops], detail)
            )
        outputs = (
            corners.xy,
            edges.candidates.pairs,
            edges.candidates.real,
            edges.logits.sigmoid(),
            features.maps[:, ROOF].sigmoid(),
        )
        return [
            Reading(Graph(xy.astype(float), pairs[real]), scores[real], mask[0], self.network.config.stride)
            for xy, pairs, real, scores, mask in zip(*(output.cpu().numpy() for output in outputs), strict=True)
        ]

    def read(self, crops: Sequence[Crop], detail: Detail) -> Iterator[tuple[int, Sketch | None]]:
        """Each crop's index and its roof, or None where that does not close, batch by batch in no set order.

        When the GPU's memory runs out, batches are halved, and stay so.
        """
        buckets: dict[tuple[int, ...], list[int]] = {}
        for index, crop in enumerate(crops):
            buckets.setdefault(crop.image.shape, []).append(index)
        for (height, width, _), indices in buckets.items():
            while batch := indices[: max(self.batch_pixels // (width * height), 1)]:
                try:
                    readings = self.readings([crops[index] for index in batch], detail)
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self.batch_pixels = min(self.batch_pixels, len(batch) // 2 * width * height)
                    continue
                del indices[: len(batch)]
                for index, reading in zip(batch, readings, strict=True):
                    yield index, close(reading, crops[index].out_from_crop)
