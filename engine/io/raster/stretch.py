"""Brings deep imagery to the 8 bits that the networks were trained on."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Image

MIDDLE_GREY = 0.42
WHITES = 1, 255, 255 * 8, 255 * 16, 65535
BRIGHT, NOT_DARK = 0.6, 0.28
"""Of white: what the highlights and the midtones of a finished photograph reach, and a sensor's raw counts do not."""
LEAST_GREYS = 100


def _span_of_8_bits(pixels: Array) -> tuple[float, float] | None:
    """The values of black and white, if the pixels take at most 256 evenly spaced ones, and so once had 8 bits.

    A sensor's counts on a hazy day are also few and evenly spaced, but one apart.
    """
    levels = np.unique(pixels).astype(float)
    if not LEAST_GREYS <= len(levels) <= 256:
        return None
    if (steps := (np.diff(levels) / np.median(np.diff(levels))).round().sum()) > 255:
        return None
    step = np.ptp(levels) / steps
    if step == 1 and levels[-1] > 255:
        return None
    black = levels[0] - step * np.clip(round(levels[0] / step), 0, 255 - steps)
    return black, black + 255 * step


def _span_of_finished(pixels: Array, middle: float, high: float) -> tuple[float, float] | None:
    """The values of black and white, if the pixels are those of a well-lit photograph."""
    white = next((white for white in WHITES if pixels.max() <= 1.1 * white), None)
    return (0, white) if white and high >= BRIGHT * white and middle > NOT_DARK * white else None


@dataclass(frozen=True)
class Stretch:
    low: Array
    high: Array
    gamma: float

    @classmethod
    def of(cls, pixels: Array) -> "Stretch":
        """From a (n, 3) sample of valid pixels. Those at an extreme in every band may be an untagged collar.

        A finished photograph is only scaled, so that it gives what it would in 8 bits.
        """
        if len(pixels):
            pixels = pixels[(pixels.max(1) > pixels.min()) & (pixels.min(1) < pixels.max())]
        if not len(pixels):
            return cls(np.zeros(3), np.ones(3), 1)
        low, middle, high = np.percentile(pixels, [0.2, 50, 99.7], axis=0).astype(np.float32)
        if span := _span_of_8_bits(pixels) or _span_of_finished(pixels, middle.mean(), high.mean()):
            return cls(np.full(3, span[0], np.float32), np.full(3, span[1], np.float32), 1)
        high = np.where(high > low, high, low + 1)
        # Sensors count light, so their midtones are dark beside a photograph's.
        gamma = np.log(MIDDLE_GREY) / np.log(np.clip(((middle - low) / (high - low)).mean(), 0.01, 0.99))
        return cls(low, high, float(np.clip(gamma, 0.5, 1)))

    def is_collar(self, values: Array) -> Array:
        """Where all bands hold one value far outside the imagery's range, such as an untagged 65535 or -9999."""
        span, (red, green, blue) = self.high - self.low, np.moveaxis(values, 2, 0)
        far = (red > (self.high + 8 * span).max()) | (red < (self.low - span).min())
        return np.asarray(far & (red == green) & (red == blue))

    def __call__(self, values: Array) -> Image:
        share = np.clip(values, self.low, self.high).astype(np.float32, copy=False)
        share -= self.low
        share /= self.high - self.low
        share **= self.gamma
        return cv2.convertScaleAbs(np.nan_to_num(share, copy=False), alpha=255)
