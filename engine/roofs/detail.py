"""How much of a roof is drawn."""

from enum import StrEnum


class Detail(StrEnum):
    OUTLINE = "outline"
    MAIN = "main"
    FINE = "fine"

    @property
    def code(self) -> int:
        """The number that the reader takes as its input."""
        return list(Detail).index(self)
