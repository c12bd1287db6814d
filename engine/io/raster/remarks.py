"""What the user should know of how their rasters are read, in whole sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import shapely

from .source import Source

MOST_NAMED = 3


def _named(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - MOST_NAMED:,} more" * (len(paths) > MOST_NAMED)
    return ", ".join(PurePath(path).name for path in paths[:MOST_NAMED]) + more


def _hidden(sources: Sequence[Source]) -> Iterator[str]:
    extents = shapely.STRtree([source.extent for source in sources])
    for index, source in enumerate(sources):
        earlier = extents.geometries[[other for other in extents.query(source.extent) if other < index]]
        if source.extent.difference(shapely.union_all(earlier)).area < 0.001 * source.extent.area:
            yield source.path


def _on(source: Source) -> Iterator[str]:
    if source.bands.is_guess:
        order = ",".join(map(str, source.bands.indexes))
        yield f"The bands have no names, so {order} as red, green and blue is a guess; --bands sets others."
    if stretch := source.chosen_stretch or source.stretch:
        yield f"{stretch.in_words()}{'' if source.chosen_stretch else '; --stretch sets another'}."
    if source.control and not source.control.points:
        yield "The RPCs place it as flat ground, so roofs may lie metres off. Orthorectify it for true positions."


def remarks(sources: Sequence[Source], left_out: Sequence[str]) -> list[str]:
    """Those that hold for only some of the rasters name them."""
    paths = defaultdict(list)
    for source in sources:
        for remark in _on(source):
            paths[remark].append(source.path)
    said = [f"{_named(some)}: {remark}" if len(some) < len(sources) else remark for remark, some in paths.items()]
    if hidden := list(_hidden(sources)):
        said.append(f"Wholly under earlier rasters, and so read only in their gaps: {_named(hidden)}.")
    if left_out:
        said.append(f"Left out, as no georeferenced imagery in visible light: {_named(left_out)}.")
    return said
