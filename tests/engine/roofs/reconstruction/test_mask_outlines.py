import cv2
import numpy as np
import pytest
import shapely
from mansard.engine.frames import paint
from mansard.engine.roofs.reconstruction.mask_outlines import is_rectangle, mask_outline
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
    outline, iou = mask_outline(blurred(shape), 0.1)
    assert shapely.get_num_coordinates(outline) == corners + 1
    assert outline.symmetric_difference(shape).area < 0.08 * shape.area and iou > 0.8


def test_a_round_roof_stays_round():
    outline, _ = mask_outline(blurred(disc := shapely.Point(30, 33).buffer(22)), 0.1)
    assert outline.symmetric_difference(disc).area < 0.06 * disc.area


def test_only_a_plain_rectangle_is_one():
    shapes = HALL, HALL | box(8, 10, 24, 54), shapely.Point(30, 33).buffer(22), box(-9, -9, -5, -5)
    assert [is_rectangle(blurred(shape)) for shape in shapes] == [True, False, False, False]


def test_an_empty_mask_has_no_outline():
    outline, iou = mask_outline(np.zeros((32, 32), np.float32), 0.1)
    assert outline.is_empty and iou == 0
