"""How much of a roof is drawn."""

from enum import StrEnum
from typing import NoReturn

from ..errors import InputError


class Detail(StrEnum):
    OUTLINE = "outline"
    MAIN = "main"
    FINE = "fine"

    @property
    def code(self) -> int:
        """The number that the roof predictor takes as its input."""
        return list(Detail).index(self)

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise InputError(f"There is no detail {value!r}. Choose outline, main or fine.")
