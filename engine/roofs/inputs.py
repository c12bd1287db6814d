"""What a roofs job is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..io.elevation.source import elevation_paths
from ..io.outputs import File
from ..io.vector.reading import Area, Vector, vector_file
from .detail import Detail


def listed(files: File | Sequence[File] | None) -> list[File]:
    return [files] if isinstance(files, str | PathLike) else list(files or ())


@dataclass(frozen=True, kw_only=True)
class RoofInputs:
    """As `vectorize_roofs` describes them."""

    rasters: Sequence[File]
    footprints: Vector | None = None
    footprints_crs: str | None = None
    area: Area | None = None
    elevation: Sequence[File] = ()
    detail: Detail = Detail.MAIN
    bands: Sequence[int] | None = None
    stretch: Sequence[float] | None = None
    crs: str | None = None
    pixel_size: float | None = None
    model: str | Path | None = None
    device: str = "auto"
    scheduler: str | None = None

    def files(self) -> list[File]:
        """Those that an output must not replace."""
        vectors = [vector_file(each) for each in (self.footprints, self.area) if isinstance(each, str | PathLike)]
        return [*self.rasters, *vectors, *elevation_paths(self.elevation)]
