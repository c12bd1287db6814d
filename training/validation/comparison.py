"""The picture of some held-out labels, beside what the base and the new model find there."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import shapely
from affine import Affine

from ...engine.arrays import Array, Image
from ...engine.frames import fixed_point, move_shapes, polygons_in, rings, warp
from .types import Result

PANEL_PX, GAP_PX, TITLE_PX = 400, 6, 52
TRUE, FOUND = (60, 230, 110), (255, 214, 0)


def _panel(image: Image, shapes: Array, colour: tuple[int, int, int]) -> Image:
    scale = min(PANEL_PX / image.shape[1], 1.5 * PANEL_PX / image.shape[0])
    panel_from_image = Affine.translation((PANEL_PX - scale * image.shape[1]) / 2, 0) @ Affine.scale(scale)
    panel = warp(image, panel_from_image, (PANEL_PX, max(round(scale * image.shape[0]), 1)))
    near = shapes[shapely.intersects(shapes, shapely.box(0, 0, *image.shape[1::-1]))]
    lines = [fixed_point(ring) for ring in rings(move_shapes(panel_from_image, polygons_in(near)))]
    cv2.polylines(panel, lines, True, colour, 2, cv2.LINE_AA, 4)
    return np.pad(panel, ((0, GAP_PX), (GAP_PX // 2,) * 2, (0, 0)), constant_values=255)


def draw_comparison(before: Result, after: Result, path: Path) -> None:
    columns = {
        "Labels": [_panel(view.image, view.true, TRUE) for view in before.views],
        "Before": [_panel(view.image, view.found, FOUND) for view in before.views],
        "After": [_panel(view.image, view.found, FOUND) for view in after.views],
    }
    for title, panels in columns.items():
        panels.insert(0, np.full((TITLE_PX, PANEL_PX + GAP_PX, 3), 255, np.uint8))
        cv2.putText(panels[0], title, (GAP_PX, TITLE_PX - 14), cv2.FONT_HERSHEY_DUPLEX, 1.3, (30,) * 3, 2, cv2.LINE_AA)
    PIL.Image.fromarray(np.hstack([np.vstack(panels) for panels in columns.values()])).save(path, quality=88)
