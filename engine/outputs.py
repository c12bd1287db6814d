"""Results are written beside their name and renamed, so that a fault leaves nothing half-done under it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from .errors import InputError


def check_output(output: Path, overwrite: bool, inputs: Iterable[str | os.PathLike[str]] = ()) -> None:
    if not output.exists():
        return
    if any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input. Choose another output.")
    if not overwrite:
        raise InputError(f"{output} exists. Choose another output, or replace it with --overwrite.")
    # Windows itself refuses to replace an open file, and is slow to list them.
    for process in () if psutil.WINDOWS else psutil.process_iter(["name", "open_files"]):
        if any(Path(file.path) == output.resolve() for file in process.info["open_files"] or ()):
            raise InputError(f"{output} is open in {process.info['name']}. Close it there, or choose another output.")
    if Path(f"{output}-wal").exists():
        raise InputError(
            f"{output}-wal shows that the output is open elsewhere, or was not closed. Choose another output."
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
