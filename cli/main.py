"""The command's entry point."""

import sys

from typer import Typer

from ..engine.errors import InputError
from . import compare, engine, export, measure, models, roofs, windows
from .display import console
from .options import with_lists_spelt_out

app = Typer(
    help="Vector roofs from imagery, and windows from street photos.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    roofs.demo,
    roofs.roofs,
    measure.measure,
    export.export,
    compare.compare,
    windows.windows,
    models.train,
    models.evaluate,
    engine.doctor,
):
    app.command(short_help=str(command.__doc__).split(".")[0] + ".")(command)
app.command(hidden=True)(engine.worker)


def main(arguments: list[str] | None = None) -> None:
    try:
        app(with_lists_spelt_out(sys.argv[1:] if arguments is None else arguments), prog_name="mansard")
    except InputError as error:
        console.print(f"mansard: {error}")
        sys.exit(2)
    except MemoryError:
        console.print("mansard: The memory ran out. Close other programs, or give less at a time.")
        sys.exit(2)
