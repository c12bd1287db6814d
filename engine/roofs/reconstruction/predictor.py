"""Predicts roofs with CornerFormer: the one way from a picture and a prompt to faces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import shapely
import torch
from affine import Affine
from shapely import Polygon
from torch.nn import functional as F

from ...arrays import Array, Image
from ...frames import largest_outline, move_shapes, paint, warp
from ...modeling.cornerformer.aspect_field import slopes_of
from ...modeling.cornerformer.corner_decoder import ROOF
from ...modeling.cornerformer.network import PROMPT_STRIDE, CornerFormer, Features
from ...modeling.inference import for_inference
from ...runtime.devices import Device
from ..detail import Detail
from ..graph import Graph
from ..types import RoofCandidate
from .crops import BOX_PROMPT, LOCATING_SIZE, crop_size, fit, locating_frame, turned_box, wall_angle
from .mask_outlines import is_rectangle
from .polygonize import RoofPrediction, polygonize

PRESENCE_POWER = 16
"""The roof mask is overconfident: above 0.99 on nearly every building, and often 0.9 on a wood."""
LOCATED = 0.35
"""Below a half, since a prompt that is too large only costs pixels, while one too small cuts the roof."""


@dataclass(frozen=True)
class Crop:
    image: Image
    prompt: Array
    out_from_crop: Affine

    def without_prompt(self) -> "Crop":
        """For a prompt from `RoofPredictor.locate`, which frames the roof well but would mislead as to its outline."""
        return replace(self, prompt=np.zeros_like(self.prompt))

    def presence(self, prediction: RoofPrediction) -> float:
        """The probability that a building is under the prompt, from the roof mask's upper quartile there."""
        under = cv2.resize(prediction.maps[0], self.prompt.shape[::-1])[self.prompt > 0.5 * self.prompt.max()]
        return float(np.sort(under)[3 * len(under) // 4]) ** PRESENCE_POWER if len(under) else 1.0


def cut(image: Image, prompt: Polygon, metres_per_pixel: float, detail: Detail, out_from_image: Affine) -> Crop:
    """The crop for the building that `prompt` roughly outlines in `image`. Its roof will come in the frame `out`."""
    box_from_image, sides = turned_box(prompt, wall_angle(image, prompt), metres_per_pixel)
    size = crop_size(sides, metres_per_pixel, detail)
    crop_from_image = fit(sides, size) @ box_from_image
    mask = cv2.GaussianBlur(paint(move_shapes(crop_from_image, prompt), size, PROMPT_STRIDE), (0, 0), 0.6)
    return Crop(warp(image, crop_from_image, size), mask, out_from_image @ ~crop_from_image)


class RoofPredictor:
    def __init__(self, network: CornerFormer, device: Device) -> None:
        self.network, self.device = device.place(for_inference(network, device.precision)), device
        self.batch_pixels = device.batch_pixels

    def _inputs(self, images: Sequence[Image], prompts: Sequence[Array], detail: Detail) -> Iterator[torch.Tensor]:
        return (self.device.tensor(np.array(part)) for part in (images, prompts, [detail.code] * len(images)))

    @torch.inference_mode()
    def locate(self, image: Image, detail: Detail) -> Polygon:
        """A prompt for the building that a picture frames: the picture's middle, if the network sees none."""
        frame = shapely.box(0, 0, *image.shape[1::-1])
        middle = frame.buffer(-0.1 * min(image.shape[:2]))
        crop_from_image = locating_frame(frame, wall_angle(image, middle))
        prompt = paint(move_shapes(crop_from_image, frame), LOCATING_SIZE, PROMPT_STRIDE) * BOX_PROMPT
        with self.device.autocast():
            maps = self.network.look(
                *self._inputs([warp(image, crop_from_image, LOCATING_SIZE)], [prompt], detail)
            ).maps
        rim = largest_outline(cv2.resize(maps[0, ROOF][0].sigmoid().cpu().numpy(), LOCATING_SIZE) > LOCATED)
        return move_shapes(~crop_from_image, Polygon(rim).simplify(0.8)) if len(rim) else middle

    def _graphs(self, features: Features) -> list[tuple[Graph, Array]]:
        """Each crop's candidate edges, and their probabilities."""
        with self.device.autocast():
            edges = self.network.connect(features, corners := self.network.corners(features))
        outputs = corners.xy, edges.candidates.pairs, edges.candidates.real, edges.logits.sigmoid()
        return [
            (Graph(xy.astype(float), pairs[real]), scores[real])
            for xy, pairs, real, scores in zip(*(output.cpu().numpy() for output in outputs), strict=True)
        ]

    @torch.inference_mode()
    def predictions(self, crops: Sequence[Crop], detail: Detail) -> list[RoofPrediction]:
        """Runs the network on crops of one size."""
        with self.device.autocast():
            features = self.network.look(*self._inputs([c.image for c in crops], [c.prompt for c in crops], detail))
        mask = features.maps[:, ROOF].sigmoid()
        slopes = mask.expand(-1, 3, -1, -1) * torch.nan
        if features.aspects is not None:
            slopes = F.interpolate(slopes_of(features.aspects), mask.shape[2:])
        maps, stride = torch.cat([mask, slopes], 1).cpu().numpy(), self.network.config.stride
        # The outline of a plain rectangle needs no edges.
        rows = [row for row, own in enumerate(maps) if detail is not Detail.OUTLINE or not is_rectangle(own[0])]
        graphs = self._graphs(features if len(rows) == len(crops) else features.of_crops(rows)) if rows else []
        predictions = [RoofPrediction(None, np.empty(0), own, stride) for own in maps]
        for row, (candidates, scores) in zip(rows, graphs, strict=True):
            predictions[row] = RoofPrediction(candidates, scores, maps[row], stride)
        return predictions

    def predict(self, crops: Sequence[Crop], detail: Detail) -> Iterator[tuple[int, RoofCandidate | None, float]]:
        """Batch by batch, in no set order: each crop's index, its roof if that closes, and its `presence`.

        When the GPU's memory runs out, batches are halved, and stay so.
        """
        buckets: dict[tuple[int, ...], list[int]] = {}
        for index, crop in enumerate(crops):
            buckets.setdefault(crop.image.shape, []).append(index)
        for (height, width, _), indices in buckets.items():
            while batch := indices[: max(self.batch_pixels // (width * height), 1)]:
                try:
                    predictions = self.predictions([crops[index] for index in batch], detail)
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self.batch_pixels = min(self.batch_pixels, len(batch) // 2 * width * height)
                    continue
                del indices[: len(batch)]
                for index, prediction in zip(batch, predictions, strict=True):
                    crop = crops[index]
                    yield index, polygonize(prediction, crop.out_from_crop, detail), crop.presence(prediction)
