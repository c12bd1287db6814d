"""A photo's camera: the direction in which each pixel lies, and the pinhole views through which it is read.

A ray is (right, down, ahead) from the camera, where ahead is the middle of the photo.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...arrays import Array, Image, Size

USUAL_FOCAL_DIAGONALS = 0.65
"""A phone's main camera: 28 mm on 35 mm film."""
FULL_CIRCLE = 360
"""The field of view that marks an equirectangular panorama."""
VIEWS, VIEW_DEGREES, VIEW_PITCH, VIEW_ASPECT = 8, 90, 18, 1.25
"""A panorama's views overlap by half, and reach from 33° below the horizon to 69° above."""
VIEW_SHARE = VIEW_ASPECT * math.tan(math.radians(VIEW_DEGREES / 2)) / math.pi
"""A view's longer side, as a share of its panorama's width."""


def homogeneous(points: Array) -> Array:
    return np.concatenate([points, np.ones_like(points[..., :1])], -1)


def bearings_of(rays: Array) -> Array:
    """Degrees to the right of straight ahead, from -180 to 180."""
    return np.asarray(np.degrees(np.arctan2(rays[..., 0], rays[..., 2])))


def elevations_of(rays: Array) -> Array:
    """Degrees above straight ahead."""
    return np.asarray(np.degrees(np.arctan2(-rays[..., 1], np.hypot(rays[..., 0], rays[..., 2]))))


def arc_of(rays: Array) -> tuple[float, float]:
    """The middle and the width, in degrees, of the shortest range of bearings that holds these rays."""
    around = np.sort(bearings_of(rays), axis=None)
    gaps = np.diff(around, append=around[0] + 360)
    return float(around[gaps.argmax()] + gaps.max() / 2 + 180), float(360 - gaps.max())


@dataclass(frozen=True)
class View:
    """A pinhole camera, turned right by `yaw` degrees and then up by `pitch` from the middle of its photo."""

    size: Size
    focal_px: float
    yaw: float = 0
    pitch: float = 0

    @property
    def ray_from_view(self) -> Array:
        """The 3 x 3 matrix that takes the view's homogeneous pixels to rays."""
        (yaw_cos, pitch_cos), (yaw_sin, pitch_sin) = (f(np.radians([self.yaw, self.pitch])) for f in (np.cos, np.sin))
        right = np.array([[yaw_cos, 0, yaw_sin], [0, 1, 0], [-yaw_sin, 0, yaw_cos]])
        up = np.array([[1, 0, 0], [0, pitch_cos, -pitch_sin], [0, pitch_sin, pitch_cos]])
        return np.asarray(right @ up @ [[1, 0, -self.size[0] / 2], [0, 1, -self.size[1] / 2], [0, 0, self.focal_px]])

    def rays(self, points: Array) -> Array:
        return np.asarray(homogeneous(points) @ self.ray_from_view.T)

    def pixels(self, rays: Array) -> Array:
        """NaN for a ray that points behind the view."""
        moved = rays @ np.linalg.inv(self.ray_from_view).T
        return np.asarray(moved[..., :2] / np.where(moved[..., 2:] > 0, moved[..., 2:], np.nan))


@dataclass(frozen=True)
class Camera:
    size: Size
    """Of the full upright photo, in whose pixels all windows are stored."""
    field_of_view: float | None = None
    """Degrees across the width: `FULL_CIRCLE` for a panorama, and None for a phone's usual lens."""

    @property
    def is_panorama(self) -> bool:
        return self.field_of_view == FULL_CIRCLE

    @property
    def views(self) -> list[View]:
        """An ordinary photo is its own one view. A panorama's go from its left end to its right."""
        if self.is_panorama:
            focal = self.size[0] / math.tau
            width = 2 * focal * math.tan(math.radians(VIEW_DEGREES / 2))
            size = max(round(width), 1), max(round(VIEW_ASPECT * width), 1)
            return [View(size, focal, 360 * at / VIEWS - 180, VIEW_PITCH) for at in range(VIEWS)]
        if self.field_of_view:
            return [View(self.size, self.size[0] / 2 / math.tan(math.radians(self.field_of_view / 2)))]
        return [View(self.size, USUAL_FOCAL_DIAGONALS * math.hypot(*self.size))]

    def rays(self, points: Array) -> Array:
        """The rays, of any length, of (..., 2) pixels of the photo."""
        if not self.is_panorama:
            return self.views[0].rays(points)
        right, down = np.moveaxis((points / self.size - 0.5) * (math.tau, math.pi), -1, 0)
        return np.stack([np.sin(right) * np.cos(down), np.sin(down), np.cos(right) * np.cos(down)], -1)

    def pixels(self, rays: Array) -> Array:
        """The inverse of `rays`."""
        if not self.is_panorama:
            return self.views[0].pixels(rays)
        return np.asarray((np.stack([bearings_of(rays) / 360, elevations_of(rays) / -180], -1) + 0.5) * self.size)

    def facing(self, outlines: Array) -> View:
        """A view that has (n, corners, 2) outlines in front of it, if they span under 180°."""
        if not self.is_panorama:
            return self.views[0]
        return replace(self.views[0], yaw=arc_of(self.rays(outlines))[0], pitch=0)

    def to_view(self, view: View, points: Array) -> Array:
        """The photo's pixels as a view's. They may lie outside it, and are NaN behind it."""
        return view.pixels(self.rays(points)) if self.is_panorama else points

    def from_view(self, view: View, outlines: Array) -> Array:
        """A view's (n, corners, 2) outlines in the photo's pixels.

        An outline that crosses the place where a panorama's ends join stays in one piece, and passes the right end.
        """
        if not self.is_panorama:
            return outlines
        points, width = self.pixels(view.rays(outlines)), self.size[0]
        x = points[..., 0]
        x += width * (x.max(-1, keepdims=True) - x > width / 2)
        return points

    def render(self, image: Image, ray_from_output: Array, size: Size) -> Image:
        """Resamples a panorama, which may be reduced, onto the plane whose pixels this matrix takes to rays."""
        centres = np.mgrid[: size[1], : size[0]][::-1].transpose(1, 2, 0).astype(np.float32) + 0.5
        rays = homogeneous(centres) @ ray_from_output.T.astype(np.float32)
        places = self.pixels(rays) * np.divide(image.shape[1::-1], self.size) - 0.5
        x, y = cv2.split(places.astype(np.float32))
        return cv2.remap(image, x, y.clip(0, len(image) - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)

    def picture(self, image: Image, view: View) -> Image:
        """What a view shows of the photo's `image`, reduced as much as that is."""
        if not self.is_panorama:
            return image
        size = np.maximum(np.round(np.multiply(view.size, image.shape[1] / self.size[0])), 1).astype(int)
        return self.render(image, view.ray_from_view * [*view.size / size, 1], tuple(size))
