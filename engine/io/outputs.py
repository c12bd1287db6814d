"""Results are written beside their name and renamed, so that a fault leaves nothing half-done under it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree

import psutil
from filelock import FileLock, Timeout

from ..errors import InputError

File = str | os.PathLike[str]


def _holder(path: Path) -> str | None:
    """The program that has a file open. Windows is slow to list open files, but refuses to rename one."""
    if psutil.WINDOWS:
        try:
            path.rename(path)
        except PermissionError:
            return "another program, or protected"
        return None
    real = path.resolve()
    for process in psutil.process_iter(["name", "open_files"]):
        if any(Path(file.path) == real for file in process.info["open_files"] or ()):
            return str(process.info["name"])
    return None


def check_not_input(output: Path, inputs: Iterable[File]) -> None:
    if output.exists() and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input. Choose another output.")


def check_output(output: Path, overwrite: bool, inputs: Iterable[File] = ()) -> None:
    if not output.exists():
        return
    check_not_input(output, inputs)
    if not overwrite:
        raise InputError(f"{output} exists. Choose another output, or replace it with --overwrite.")
    if holder := _holder(output):
        raise InputError(f"{output} is open in {holder}. Close it there, or choose another output.")
    if Path(f"{output}-wal").exists():
        raise InputError(
            f"{output}-wal shows that the output is open elsewhere, or was not closed. Choose another output."
        )


def _workplace(output: Path) -> Path:
    return output.with_name(f".mansard-{output.name}")


def kept_for(output: Path) -> Path:
    """A folder for what a run on `output` can go on from. `drafting` removes it once the output is complete."""
    return _workplace(output) / "kept"


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Is the folder read-only, or the disk full?"
        raise InputError(f"{output} cannot be written: {str(error.strerror or error).rstrip('.')}. {advice}") from error


@contextmanager
def _scratch(folder: Path, output: Path) -> Iterator[Path]:
    """An empty folder in a locked workplace. The lock ends with its process, so a run that was killed bars no other."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        (lock := FileLock(folder / "lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing {output}. Wait for it, or choose another output.") from None
    rmtree(scratch := folder / "draft", ignore_errors=True)
    try:
        scratch.mkdir()
        yield scratch
    finally:
        rmtree(scratch, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            (folder / "lock").unlink(missing_ok=True)
            folder.rmdir()


@contextmanager
def drafting(output: Path, overwrite: bool, inputs: Iterable[File] = ()) -> Iterator[Path]:
    """Yields the path of a draft file, alone in a scratch folder, which becomes `output` if all goes well."""
    with writing(output):
        if output.is_dir():
            raise InputError(f"{output} is a folder. Give the name of a file.")
        check_output(output, overwrite, inputs)
        with _scratch(_workplace(output), output) as scratch:
            yield scratch / output.name
            check_output(output, overwrite)
            (scratch / output.name).replace(output)
            rmtree(kept_for(output), ignore_errors=True)


@contextmanager
def drafting_into(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a scratch folder, whose files join those of `folder` if all goes well."""
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or (any(folder.glob("[!.]*")) and not overwrite)):
            raise InputError(f"{folder} is not an empty folder. Choose another, or write into it with --overwrite.")
        with _scratch(_workplace(folder / "files"), folder) as scratch:
            yield scratch
            for file in list(scratch.iterdir()):
                file.replace(folder / file.name)
