"""Takes the camera's tilt out of the rays of a photo's windows, whose sides show which way is down."""

import numpy as np

from ...arrays import Array
from ...io.photos.camera import Camera
from .vanishing import upright


def level_rays(quads: Array, camera: Camera) -> Array:
    """The (n, 4, 3) unit rays of ordered quads' corners: right, straight down, and level along the photo's heading."""
    rays = camera.rays(quads)
    if len(quads) and not camera.is_panorama:
        down = camera.views[0].ray_from_view @ np.linalg.inv(upright(quads))[:, 1]
        axes = np.array([right := np.cross(down, (0, 0, 1)), down, np.cross(right, down)])
        rays = rays @ (axes.T / np.linalg.norm(axes, axis=1))
    return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))
