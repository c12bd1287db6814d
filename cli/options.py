"""The options that commands share, and the forms that their values take."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Option

from ..engine.errors import InputError
from ..engine.roofs.detail import Detail

Number = TypeVar("Number", int, float)


class DeviceName(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class Kind(StrEnum):
    ROOFS = "roofs"
    BUILDINGS = "buildings"
    WINDOWS = "windows"


class LabelKind(StrEnum):
    AUTO = "auto"
    FOOTPRINTS = "footprints"
    FACES = "faces"


Model = Annotated[
    Path | None, Option("--model", metavar="MODEL", help="A model folder, in place of the bundled models.")
]
Device = Annotated[DeviceName, Option("--device", help="auto takes CUDA where it works, and otherwise the CPU.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output if it exists.")]
DetailLevel = Annotated[
    Detail, Option("--detail", help="The outline alone, the main faces, or dormers and terraces too.")
]
Bands = Annotated[str | None, Option(metavar="R,G,B", help="The bands to read, counted from 1; or one grey band.")]
Crs = Annotated[str | None, Option(metavar="EPSG:CODE|WKT", help="The imagery's CRS, if it has none or a wrong one.")]
FootprintsCrs = Annotated[
    str | None, Option(metavar="EPSG:CODE|WKT", help="The footprints' CRS, if they have none or a wrong one.")
]
Stretch = Annotated[
    str | None,
    Option(metavar="BLACK,WHITE[,GAMMA]", help="The values of black and white, in place of the automatic stretch."),
]
PixelSize = Annotated[
    float | None, Option(metavar="METRES", help="The ground size of a pixel, for a picture with no CRS.")
]


def with_lists_spelt_out(arguments: list[str]) -> list[str]:
    """Turns `--elevation a b`, which a shell makes of a wildcard, into `--elevation a --elevation b`."""
    spelt: list[str] = []
    for argument in arguments:
        if spelt[-2:-1] == ["--elevation"] and not argument.startswith("-"):
            spelt.append("--elevation")
        spelt.append(argument)
    return spelt


def parse_area(text: str) -> str | list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        return text


def parse_numbers(text: str, kind: Callable[[str], Number], takes: str) -> list[Number]:
    """`takes` begins the refusal."""
    try:
        return [kind(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"{takes}, not {text!r}.") from None


def parse_bands(text: str) -> list[int]:
    return parse_numbers(text, int, "--bands takes band numbers, such as 3,2,1")


def parse_stretch(text: str) -> list[float]:
    return parse_numbers(text, float, "--stretch takes the values of black and white, such as 120,1600")


def parse_dataset(text: str, default: Detail) -> tuple[Path, Detail]:
    path, _, suffix = text.rpartition(":")
    return (Path(path), Detail(suffix)) if suffix in list(Detail) and path else (Path(text), default)
