"""Results are written beside their name and renamed, so that a fault leaves nothing half-done under it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import InputError


def check_output(output: Path, overwrite: bool, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    if not output.exists():
        return
    if any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input. Choose another output.")
    if not overwrite:
        raise InputError(f"{output} exists. Choose another output, or replace it with --overwrite.")
    if Path(f"{output}-wal").exists():
        raise InputError(
            f"{output} is open in another program, such as QGIS. Close it there, or choose another output."
        )


@contextmanager
def drafting(output: Path, overwrite: bool, inputs: Iterable[str | os.PathLike[str]] = ()) -> Iterator[Path]:
    """Yields the path of a draft file, which becomes `output` if all goes well."""
    check_output(output, overwrite, inputs)
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give the name of a file.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".mansard-", dir=output.parent) as folder:
            yield Path(folder, output.name)
            check_output(output, overwrite)
            Path(folder, output.name).replace(output)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror or error}.") from error
