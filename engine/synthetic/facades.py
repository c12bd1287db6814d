"""A made-up building with a known grid of windows, as a camera in the street sees it.

The world is in metres: x along the front wall, y down, z away from the street, from the foot of the right corner.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from ..arrays import Array, Image, Size
from ..frames import for_opencv, projected

PX_PER_M, EYE_M = 48, 1.6
RENDERS = [(214, 196, 160), (196, 150, 122), (222, 216, 202), (178, 182, 172), (206, 178, 140)]


def _corners(boxes: Array) -> Array:
    return boxes[..., [[0, 1], [0, 3], [2, 3], [2, 1]]]


@dataclass(frozen=True)
class Wall:
    """Its own frame is in metres from its top-left corner."""

    size: Array
    boxes: Array
    """(storeys, columns, 4): left, top, right and bottom, from the ground floor up."""
    photo_from_wall: Array

    def quads(self) -> Array:
        return projected(self.photo_from_wall, _corners(self.boxes))


def random_walls(rng: Generator, storeys: int, columns: list[int], size: Size, slant: float) -> list[Wall]:
    """The front, and with two counts of columns the side too, seen from `slant` degrees to the right of straight on."""
    pitch, tall = rng.uniform(2.9, 3.5), rng.uniform(1.4, 1.9)
    height = storeys * pitch + 0.9
    tops = height - 1 - tall - pitch * np.arange(storeys)
    flats = []
    for count, along in zip(columns, ([1, 0, 0], [0, 0, 1]), strict=False):
        bay, wide = rng.uniform(2.2, 3.2), rng.uniform(1.0, 1.4)
        left, top = np.meshgrid(0.4 + bay * (np.arange(count) + 0.5) - wide / 2, tops)
        length = count * bay + 0.8
        world = np.array([along, [0, 1, 0], [-length * along[0], -height, 0]], float).T
        flats.append((np.array([length, height]), np.stack([left, top, left + wide, top + tall], -1), world))
    outline = np.concatenate([np.c_[_corners(np.r_[0, 0, extent]), np.ones(4)] @ world.T for extent, _, world in flats])
    turn, middle = np.radians(slant), outline.mean(0)
    eye = middle + rng.uniform(0.9, 1.4) * max(*np.ptp(outline, axis=0), 8) * np.array([np.sin(turn), 0, -np.cos(turn)])
    eye += np.array([np.sin(turn), 0, -np.cos(turn)]) * np.linalg.norm(middle[::2]) * (len(columns) - 1)
    eye[1] = -EYE_M
    tilt = np.arctan2(eye[1] - middle[1], np.linalg.norm((middle - eye)[::2]))
    camera = Rotation.from_euler("yxz", [turn, -tilt, rng.normal(0, 0.04)]).as_matrix()
    seen = (outline - eye) @ camera.T
    focal = 0.47 / (abs(seen[:, :2] / seen[:, 2:]) / size).max()
    lens = np.array([[focal, 0, size[0] / 2], [0, focal, size[1] / 2], [0, 0, 1]]) @ camera
    return [Wall(extent, boxes, lens @ (world - np.outer(eye, [0, 0, 1]))) for extent, boxes, world in flats]


def _blotches(rng: Generator, shape: tuple[int, ...], px: int) -> Array:
    coarse = rng.standard_normal((shape[0] // px + 2, shape[1] // px + 2), np.float32)
    return np.asarray(cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None])


def _plaster(wall: Wall, colour: Array, rng: Generator) -> Array:
    width, height = (wall.size * PX_PER_M).astype(int)
    pixels = np.full((height, width, 3), colour, np.float32)

    def fill(box: Array, shade: Array | tuple[int, ...]) -> None:
        left, top, right, bottom = (box * PX_PER_M).round().astype(int).clip(0)
        pixels[top:bottom, left:right] = shade

    for top, bottom, shade in (0, 0.3, 1.08), (0.3, 0.45, 0.6), (wall.size[1] - 0.5, wall.size[1], 0.62):
        fill(np.array([0, top, wall.size[0], bottom]), colour * shade)
    for box in wall.boxes.reshape(-1, 4):
        left, top, right, bottom = box
        middle, bar = (left + right) / 2, top + 0.3 * (bottom - top)
        fill(box + [-0.14, -0.16, 0.14, 0], colour * 1.07)
        fill(np.array([left - 0.16, bottom, right + 0.16, bottom + 0.17]), colour * 0.62)
        fill(np.array([left - 0.18, bottom, right + 0.18, bottom + 0.09]), colour * 1.1)
        fill(box, colour * 0.4)
        fill(box + [0.04, 0.07, -0.01, 0], (228, 228, 222))
        glass = rng.uniform(0.6, 1.5) * np.array([40, 50, 62])
        fill(box + [0.1, 0.13, -0.07, -0.07], glass)
        fill(np.array([left + 0.1, top + 0.13, right - 0.07, bar]), glass * 1.5)
        if rng.random() < 0.5:
            fill(np.array([left + 0.1, bar, left + rng.uniform(0.2, 0.4), bottom - 0.07]), (150, 148, 140))
        fill(np.array([middle - 0.03, top + 0.07, middle + 0.04, bottom]), (228, 228, 222))
        fill(np.array([left + 0.04, bar - 0.03, right - 0.01, bar + 0.03]), (228, 228, 222))
    return pixels * (1 + 0.025 * _blotches(rng, pixels.shape, 70) + 0.02 * _blotches(rng, pixels.shape, 4))


def paint_photo(walls: list[Wall], size: Size, rng: Generator) -> Image:
    rows = np.linspace(0, 1, size[1], dtype=np.float32)[:, None, None]
    photo = ((120, 165, 220) + rows * (110, 70, 20)).astype(np.float32).repeat(size[0], 1)
    photo += 7 * _blotches(rng, photo.shape, size[0] // 6)
    horizon = projected(walls[0].photo_from_wall, np.array([0, walls[0].size[1] - EYE_M]))[1]
    photo[max(round(horizon), 0) :] = 104, 104, 106
    colour = np.array(RENDERS[rng.integers(len(RENDERS))])
    for wall, light in zip(walls, (1, 0.78), strict=False):
        homography = for_opencv(wall.photo_from_wall @ np.diag([1, 1, PX_PER_M]))
        texture = cv2.GaussianBlur(_plaster(wall, colour, rng) * light, (0, 0), 0.7)
        cv2.warpPerspective(texture, homography, size, photo, borderMode=cv2.BORDER_TRANSPARENT)
    return np.asarray((photo + 2 * rng.standard_normal(photo.shape, np.float32)).clip(0, 255), np.uint8)
