"""Figures in words, and text for spreadsheets."""

import re
from collections.abc import Mapping
from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def remarks(figures: Mapping[str, int]) -> list[str]:
    """Those sentences whose figure is above zero, with it in place of their braces."""
    return [sentence.format(f"{figure:,}") for sentence, figure in figures.items() if figure > 0]


def spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe, whichever separator it splits at."""
    return re.sub(r"(^|[;\t\r\n])(?=\s*[-+=@])", r"\1'", value) if isinstance(value, str) else value
