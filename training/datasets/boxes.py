"""Model-labelled outlines for tiles whose buildings have only boxes: the roof predictor draws the roof in each box."""

import json
from pathlib import Path

import numpy as np
import PIL.Image
import shapely
from affine import Affine

from ...engine.arrays import BLANK, Array
from ...engine.frames import move_shapes, paint, polygons_in, rings
from ...engine.roofs.box_prompts import Frame, framed_roofs
from ...engine.roofs.detail import Detail
from ...engine.roofs.pictures import Picture
from ...engine.roofs.reconstruction.predictor import RoofPredictor
from .indexes import read_index

LEAST_FIT, MOST_DOUBTFUL = 0.6, 0.5
"""The IoU of an outline's own box with the label's; and the share of a tile's boxes that may fall short of that."""
SMALLEST_PX, MARGIN = 8, 0.08


def _frame(picture: Picture, box: Array) -> Frame:
    corners = box.reshape(2, 2)
    corners = corners + np.ptp(corners, axis=0) * [[-MARGIN], [MARGIN]]
    (left, top), (right, bottom) = corners.round().clip(0).astype(int).tolist()
    ground_from_image = picture.ground_from_image @ Affine.translation(left, top)
    return Frame(picture, picture.image[top:bottom, left:right], ground_from_image)


def outlines_in(picture: Picture, boxes: Array, predictor: RoofPredictor) -> Array:
    """The outline in each of (n, 4) boxes, in pixels, or None where the predictor's does not fit the box."""
    outlines = np.full(len(boxes), None)
    large = np.flatnonzero((boxes[:, 2:] - boxes[:, :2]).min(1) >= SMALLEST_PX)
    frames = [_frame(picture, box) for box in boxes[large]]
    for index, roofs in zip(large, framed_roofs(frames, predictor, Detail.OUTLINE), strict=True):
        if roofs and roofs[0].source == "graph":
            outline, box = move_shapes(~picture.ground_from_image, roofs[0].outline), shapely.box(*boxes[index])
            if (outline.envelope & box).area > LEAST_FIT * (outline.envelope | box).area:
                outlines[index] = outline
    return outlines


def write_outlined(index: Path, output: Path, metres_per_pixel: float, predictor: RoofPredictor) -> None:
    """Turns an index with `boxes` into one with `buildings`. A box that got no outline is blanked in the image."""
    lines = []
    output.parent.mkdir(parents=True, exist_ok=True)
    for row in read_index(index, ("boxes",)):
        image, boxes = row.image().copy(), np.reshape(row.fields["boxes"], (-1, 4))
        outlines = outlines_in(Picture(image, metres_per_pixel), boxes, predictor)
        if (doubtful := shapely.is_missing(outlines)).sum() > MOST_DOUBTFUL * len(boxes):
            continue
        if doubtful.any():
            blank = shapely.union_all(shapely.box(*boxes[doubtful].T)) - shapely.union_all(outlines)
            image[paint(polygons_in(blank), (image.shape[1], image.shape[0])) > 0.5] = BLANK
        PIL.Image.fromarray(image).save(output.with_name(name := f"{row.line}.png"), compress_level=1)
        buildings = [[ring.tolist() for ring in rings(outline)] for outline in outlines[~doubtful]]
        fields = {"image": name, "metres_per_pixel": metres_per_pixel, "buildings": buildings}
        lines.append(json.dumps(row.fields | fields) + "\n")
    output.write_text("".join(lines))
