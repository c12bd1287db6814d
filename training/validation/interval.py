"""How far a gain in score can be trusted, and how many labels it would take to trust it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from .types import Result

CONFIDENCE, RESAMPLES = 0.9, 400
LEAST_UNITS = 3


@dataclass(frozen=True)
class Uncertainty:
    """Of a gain that was measured on some units: roofs, tiles or photos."""

    variance: float
    """That of one unit, in squared points."""
    label_points: float
    """What one label weighs in one unit. It keeps two models that happen to agree on a few labels from looking sure."""

    @classmethod
    def of(cls, before: Result, after: Result, labels_per_unit: float) -> "Uncertainty":
        """A paired bootstrap: both models are scored on the same resamples of the units."""
        units = len(before.counts)
        resamples = np.random.default_rng(0).integers(units, size=(RESAMPLES, units))
        gains = [after.resampled(rows).score - before.resampled(rows).score for rows in resamples]
        return cls(float(np.var(gains)) * units**2 / max(units - 1, 1), 100 / max(labels_per_unit, 1))

    def margin(self, units: int) -> float:
        """Half the width of Student's interval, with so many units. Infinite for too few to show their spread."""
        if units < LEAST_UNITS:
            return np.inf
        error = np.hypot((self.variance / units) ** 0.5, self.label_points / units)
        return float(stdtrit(units - 1, (1 + CONFIDENCE) / 2) * error)

    def units_for(self, margin: float, most: int) -> int:
        return next((units for units in range(most) if self.margin(units) <= margin), most)
