"""Brings deep imagery to the 8 bits that the networks were trained on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from ...arrays import Array, Image
from ...errors import InputError

MIDDLE_GREY = 0.42
WHITES = 1, 255, 255 * 8, 255 * 16, 65535
BRIGHT, NOT_DARK = 0.6, 0.28
"""Of white: what the highlights and the midtones of a finished photograph reach, and a sensor's raw counts do not."""
LEAST_GREYS = 100
OUTLIERS = 0.1
"""The percentage at each end that has no say, such as glints and dead pixels."""
OTHER_RANGE = 1.9
"""Tiles whose highlights are so many times those of the next darker tile are in another range."""


def _extremes(pixels: Array) -> Array:
    return np.percentile(pixels, [OUTLIERS, 100 - OUTLIERS], method="nearest") if len(pixels) else np.zeros(2)


def _without_collar(pixels: Array) -> Array:
    """Pixels with the same extreme value in every band may be an untagged collar."""
    low, high = _extremes(pixels)
    return pixels[(pixels != low).any(1) & (pixels != high).any(1)]


def _without_outliers(pixels: Array) -> Array:
    low, high = _extremes(pixels)
    return pixels[(pixels >= low) & (pixels <= high)]


def _span_of_8_bits(pixels: Array) -> tuple[float, float] | None:
    """The values of black and white, if the pixels take at most 256 evenly spaced ones, and so once had 8 bits.

    A sensor's counts on a hazy day are also few and evenly spaced, but one apart.
    """
    levels = np.unique(_without_outliers(pixels)).astype(float)
    if not LEAST_GREYS <= len(levels) <= 256:
        return None
    gaps = np.diff(levels) / np.median(np.diff(levels))
    if (steps := gaps.round().sum()) > 255 or np.percentile(abs(gaps - gaps.round()), 95) > 0.3:
        return None
    step = np.ptp(levels) / steps
    if step == 1 and levels[-1] > 255:
        return None
    black = levels[0] - step * np.clip(round(levels[0] / step), 0, 255 - steps)
    return black, black + 255 * step


def _span_of_finished(pixels: Array, middle: float, high: float) -> tuple[float, float] | None:
    """The values of black and white, if the pixels are those of a well-lit photograph."""
    brightest = _extremes(pixels)[1]
    white = next((white for white in WHITES if brightest <= 1.1 * white), None)
    return (0, white) if white and high >= BRIGHT * white and middle > NOT_DARK * white else None


@dataclass(frozen=True)
class Stretch:
    low: Array
    high: Array
    gamma: float

    @classmethod
    def of(cls, pixels: Array) -> "Stretch":
        """From a (n, 3) sample. A finished photograph is only scaled, so that it gives what it would in 8 bits."""
        if not len(pixels := _without_collar(pixels)):
            return cls(np.zeros(3), np.ones(3), 1)
        low, middle, high = np.percentile(pixels, [0.2, 50, 99.7], axis=0).astype(np.float32)
        if span := _span_of_8_bits(pixels) or _span_of_finished(pixels, middle.mean(), high.mean()):
            return cls(np.full(3, span[0], np.float32), np.full(3, span[1], np.float32), 1)
        high = np.where(high > low, high, low + 1)
        # Sensors count light, so their midtones are dark beside a photograph's.
        gamma = np.log(MIDDLE_GREY) / np.log(np.clip(((middle - low) / (high - low)).mean(), 0.01, 0.99))
        return cls(low, high, float(np.clip(gamma, 0.5, 1)))

    @classmethod
    def chosen(cls, numbers: Sequence[float]) -> "Stretch":
        """From the user's values of black and white, and perhaps a gamma."""
        low, high, gamma = [*numbers, 1][:3] if len(numbers) in (2, 3) else [0, 0, 0]
        if not (-np.inf < low < high < np.inf and 0 < gamma < np.inf):
            raise InputError(
                "A stretch is the value of black, a higher one of white, and perhaps a gamma: 120,1600,0.7."
            )
        return cls(np.full(3, low, np.float32), np.full(3, high, np.float32), gamma)

    def in_words(self) -> str:
        ranges = [f"{low:.5g} to {high:.5g}" for low, high in zip(self.low.round(6) + 0, self.high, strict=True)]
        each = ranges[0] if len(set(ranges)) == 1 else "red {}, green {}, blue {}".format(*ranges)
        return f"The stretch from black to white is {each}" + f", with gamma {self.gamma:.2g}" * (self.gamma != 1)

    def is_void(self, values: Array) -> Array | None:
        """Where, if anywhere, all bands hold one value far outside the imagery's range, such as 65535 or -9999."""
        span, (red, green, blue) = self.high - self.low, np.moveaxis(values, 2, 0)
        low, high = (self.low - span).min(), (self.high + 8 * span).max()
        if low <= values.min() and values.max() <= high:
            return None
        return np.asarray(((red > high) | (red < low)) & (red == green) & (red == blue))

    def _computed(self, values: Array) -> Image:
        share = cv2.transform(
            values.astype(np.float32), np.column_stack([np.eye(3), -self.low]) / (self.high - self.low)[:, None]
        )
        cv2.patchNaNs(share, 0)
        share = np.clip(share, 0, 1, out=share)
        return cv2.convertScaleAbs(share if self.gamma == 1 else np.power(share, self.gamma, out=share), alpha=255)

    @cached_property
    def _tables(self) -> Sequence[Array]:
        return cv2.split(self._computed(np.arange(2**16).repeat(3).reshape(1, -1, 3)))

    def __call__(self, values: Array) -> Image:
        if values.dtype.kind != "u":
            return self._computed(values)
        return cv2.merge([table.take(values[..., band]) for band, table in enumerate(self._tables)])


def _ranges(samples: Sequence[Array]) -> list[list[int]]:
    """The samples, in groups that have one range."""
    if len(samples) < 2 or _span_of_8_bits(np.concatenate(samples)):
        return [list(range(len(samples)))]
    groups, raw = defaultdict(list), {}
    for index, pixels in enumerate(samples):
        if span := _span_of_8_bits(pixels):
            groups[f"{span[1] - span[0]:.2g}"].append(index)
        else:
            raw[index] = np.percentile(pixels, 99) if len(pixels) else 0
    order = sorted(raw, key=raw.__getitem__)
    steps = [0 < OTHER_RANGE * raw[darker] < raw[index] for darker, index in pairwise(order)]
    return [*groups.values(), *(part.tolist() for part in np.split(np.array(order), np.flatnonzero(steps) + 1))]


def stretches(samples: Sequence[Array]) -> list[Stretch]:
    """One for each raster's sample. Tiles of one range share theirs, so that no seam shows."""
    found: dict[int, Stretch] = {}
    for group in filter(None, _ranges(list(map(_without_collar, samples)))):
        found |= dict.fromkeys(group, Stretch.of(np.concatenate([samples[index] for index in group])))
    return [found[index] for index in range(len(samples))]
