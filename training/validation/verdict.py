"""Says whether a fine-tuned model is better than its base, or that its labels are too few to tell."""

import math
from typing import Any

from ...engine.formatting import counted
from .interval import CONFIDENCE, Uncertainty
from .types import Result, ValidationSet

LEAST_GAIN = 1.0
LARGE_GAIN = 5.0
"""A model is not called no better while it may be better by this much."""
HEADROOM = 0.75
"""Labels are asked for as if the margin had to be this much narrower, since with just enough it would be a toss-up."""
FULL_SHARE = 0.75
"""A split seldom reaches its limit exactly. Past this share of it, more labels would hold out hardly more."""
NAMES = {"f1": "Building F1", "area_iou": "Area IoU"}
WORDS = {
    "better": (
        "The new model is better than its base.",
        "The same labels chose the best state, so expect a little less elsewhere.",
    ),
    "no better": ("The new model is no better than its base.", "Keep to the base, or train for longer."),
    "too few labels": (
        "There are too few labels to tell whether the new model is better: mark about {more}.",
        "Then train again. Meanwhile, compare the two models by eye on other imagery.",
    ),
    "too close": (
        "It is too close to tell whether the new model is better.",
        "Train for longer, or compare the two models by eye on other imagery.",
    ),
}
"""Each outcome's headline and advice."""


def _more_labels(uncertainty: Uncertainty, gain: float, units: int, validation: ValidationSet) -> int:
    """How many more would, if the gain stayed as it is, lift the interval above 0 or bring it under `LARGE_GAIN`."""
    if units >= FULL_SHARE * validation.most:
        return 0
    wanted = uncertainty.units_for(HEADROOM * max(gain, LARGE_GAIN - gain), validation.most)
    more = math.ceil(max(wanted - units, 1) / validation.share)
    return round(more, -1) if more > 20 else more


def verdict(before: Result, after: Result, validation: ValidationSet) -> dict[str, Any]:
    """Better is a surely higher mean of the figures, with the first and foremost of them no lower."""
    units, gain, first = len(before.counts), round(after.score - before.score, 1), next(iter(before.figures))
    uncertainty = Uncertainty.of(before, after, validation.labels_per_unit)
    margin, more = uncertainty.margin(units), 0
    if gain > margin:
        outcome = "better" if gain >= LEAST_GAIN and after.figures[first] >= before.figures[first] else "no better"
    elif gain + margin < LARGE_GAIN:
        outcome = "no better"
    else:
        more = _more_labels(uncertainty, gain, units, validation)
        outcome = "too few labels" if more else "too close"
    low, high = round(max(gain - margin, -before.score), 1), round(min(gain + margin, 100 - before.score), 1)
    spread = f"  {CONFIDENCE:.0%} interval: {low:+.1f} to {high:+.1f}" if margin < math.inf else ""
    headline, advice = WORDS[outcome]
    lines = [
        headline.format(more=counted(more, f"more {validation.unit}")),
        f"On {validation.subject}, held out from training:",
        *(
            f"  {NAMES.get(name, name.capitalize().replace('_f1', ' F1'))}: {value:.1f} → {after.figures[name]:.1f}"
            for name, value in before.figures.items()
        ),
        f"  Gain in score: {gain:+.1f}",
        spread,
        advice,
        validation.caveat,
    ]
    return {
        "outcome": outcome,
        "better": outcome == "better",
        "score_before": before.score,
        "score": after.score,
        "interval": [low, high] if spread else None,
        "more_labels": more,
        "before": before.figures,
        "after": after.figures,
        "text": "\n".join(filter(None, lines)),
    }
