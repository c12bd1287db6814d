"""The result of a comparison, in figures and in words."""

from dataclasses import dataclass

from ...formatting import remarks
from ..progress import shift_in_words


@dataclass(frozen=True)
class Comparison:
    """How many features of the `changes` layer are of each kind."""

    new: int
    gone: int
    changed: int
    same: int
    unseen: int
    shift_m: tuple[float, float]
    """How far the reference was moved onto the roofs, to the east and to the north of the map."""
    backup_remark: str = ""

    def outcome(self) -> str:
        counts = f"{self.new:,} new, {self.gone:,} gone, {self.changed:,} changed, {self.same:,} the same."
        unseen = remarks({"{} unseen, for lack of imagery.": self.unseen})
        return " ".join(filter(None, [counts, *unseen, shift_in_words(self.shift_m), self.backup_remark]))
