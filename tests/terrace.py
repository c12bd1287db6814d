"""The windows of made-up streets of unequal houses, as a photo or a panorama shows them."""

import numpy as np
from mansard.engine.facades.geometry.quads import is_convex, ordered
from mansard.engine.io.photos.camera import View


def house(left, distance, storeys, columns, ground=0.0, pitch=3.0, bay=2.6):
    """(storeys, columns, 4, 3) corners in metres from the camera: right, down and ahead."""
    x, y = np.meshgrid(left + bay * (np.arange(columns) + 0.5), -ground - pitch * np.arange(storeys))
    steps = np.array([(-1, -1, 0), (-1, 1, 0), (1, 1, 0), (1, -1, 0)]) * (0.55, 0.27 * pitch, 0)
    return np.stack([x, y, np.full_like(x, distance)], -1)[:, :, None] + steps


def seen(houses, camera, yaw=0, pitch=0, rng=None):
    """The quads that are in the photo, and for each its house and its storey among those that show."""
    turn = View((0, 0), 1, yaw, pitch).ray_from_view
    quads, truth = [], []
    for number, corners in enumerate(houses):
        storeys = np.indices(corners.shape[:2])[0].ravel()
        pixels = camera.pixels(corners.reshape(-1, 4, 3) @ turn)
        kept = ((pixels > 0) & (pixels < camera.size)).all((1, 2))
        if camera.is_panorama:
            pixels[..., 0] += camera.size[0] * (pixels[..., :1].max(1) - pixels[..., 0] > camera.size[0] / 2)
        if rng:
            pixels += 0.03 * np.ptp(pixels, axis=1, keepdims=True) * rng.normal(size=pixels.shape)
            kept &= (rng.random(len(kept)) > 0.1) & is_convex(ordered(np.nan_to_num(pixels)))
        if kept.any():
            quads.append(ordered(pixels[kept]))
            truth.append(np.c_[np.full(kept.sum(), number), storeys[kept] - storeys[kept].min() + 1])
    return np.concatenate(quads), np.concatenate(truth)


def terrace(rng, distance, count=5):
    """Houses along a slope, each about half a storey above or below the last."""
    houses, left = [], -5.0 * count
    for number in range(count):
        columns, ground = rng.integers(3, 6), 1.5 * (number % 2) + rng.uniform(-0.2, 0.2)
        houses.append(house(left, distance, rng.integers(3, 7), columns, ground, rng.uniform(2.9, 3.2)))
        left += 2.6 * columns + 0.4
    return houses
