import cv2
import numpy as np
import pytest
import shapely
from mansard.engine.frames import paint
from mansard.engine.roofs.reconstruction.rectilinear import rectilinear_outline
from shapely import box

HALL = box(8, 10, 56, 30)


def blurred(shape):
    return cv2.GaussianBlur(paint(shape, (64, 64)), (0, 0), 1.2)


@pytest.mark.parametrize(
    ("shape", "corners"),
    [(HALL, 4), (HALL | box(8, 10, 24, 54), 6), (HALL | box(26, 10, 40, 50), 8), (HALL | box(30, 10, 34, 33), 4)],
    ids=["rectangle", "L", "T", "a bump that is not worth four corners"],
)
def test_a_soft_mask_gets_the_corners_that_it_is_worth(shape, corners):
    outline, iou = rectilinear_outline(blurred(shape), 10)
    assert shapely.get_num_coordinates(outline) == corners + 1
    assert outline.symmetric_difference(shape).area < 0.08 * shape.area and iou > 0.8


def test_an_empty_mask_has_no_outline():
    outline, iou = rectilinear_outline(np.zeros((32, 32), np.float32), 10)
    assert outline.is_empty and iou == 0
