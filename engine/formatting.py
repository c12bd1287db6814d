"""Figures in words."""

from collections.abc import Mapping


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def remarks(figures: Mapping[str, int]) -> list[str]:
    """Those sentences whose figure is above zero, with it in place of their braces."""
    return [sentence.format(f"{figure:,}") for sentence, figure in figures.items() if figure > 0]
