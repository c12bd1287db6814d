"""Results are written beside their name and renamed, so that a fault leaves nothing half-done under it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from itertools import count, filterfalse
from pathlib import Path
from shutil import copy2, copyfile, copymode, rmtree

import psutil
from filelock import FileLock, Timeout

from ...renames import move
from ..errors import InputError

File = str | os.PathLike[str]


def _holder(path: Path) -> str | None:
    """The program that has a file open. Windows is slow to list open files, but refuses to rename one."""
    if psutil.WINDOWS:
        try:
            move(path, path)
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


def _work_folder(output: Path) -> Path:
    return output.with_name(f".mansard-{output.name}")


def kept_for(output: Path) -> Path:
    """A folder for what a run on `output` can go on from. It is removed once the output is complete."""
    return _work_folder(output) / "kept"


@contextmanager
def writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Is the folder read-only, or the disk full?"
        raise InputError(f"{output} cannot be written: {str(error.strerror or error).rstrip('.')}. {advice}") from error


@contextmanager
def _locked(folder: Path, output: Path) -> Iterator[Path]:
    """An empty folder inside `folder`. The lock ends with its process, so a run that was killed bars no other."""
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
def working_on(output: Path) -> Iterator[Path]:
    """Locks `output` against other runs, and yields an empty scratch folder beside it.

    The scratch folder is always removed. `kept_for(output)` is removed too, unless the work fails or is stopped.
    """
    with writing(output), _locked(_work_folder(output), output) as scratch:
        yield scratch
        rmtree(kept_for(output), ignore_errors=True)


@contextmanager
def drafting(output: Path, overwrite: bool, inputs: Iterable[File] = ()) -> Iterator[Path]:
    """Yields the path of a draft file, alone in a scratch folder, which becomes `output` if all goes well."""
    with writing(output):
        if output.is_dir():
            raise InputError(f"{output} is a folder. Give the name of a file.")
        check_output(output, overwrite, inputs)
    with working_on(output) as scratch:
        yield scratch / output.name
        check_output(output, overwrite)
        move(scratch / output.name, output)


@contextmanager
def revising(output: Path, inputs: Iterable[File] = ()) -> Iterator[Path]:
    """Yields a copy of `output`, which replaces it if all goes well and nobody has changed it in the meantime."""
    with drafting(real := output.resolve(), True, inputs) as draft:
        copyfile(real, draft)
        before = _digest(draft)
        try:
            yield draft
        except InputError as error:
            raise InputError(str(error).replace(str(draft), str(output))) from error
        if _digest(real) != before:
            raise InputError(f"{output} was changed during the update, so it is left as it is. Update it again.")
        copymode(real, draft)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return file_digest(file, "sha256").digest()


def back_up(output: Path) -> Path:
    """Copies `roofs.gpkg` to `roofs.backup-1.gpkg`, or to the next free number."""
    names = (output.with_stem(f"{output.stem}.backup-{number}") for number in count(1))
    with drafting(backup := next(filterfalse(os.path.lexists, names)), overwrite=False) as draft:
        copy2(output, draft)
    return backup


@contextmanager
def drafting_into(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a scratch folder, whose files join those of `folder` if all goes well."""
    with writing(folder):
        if folder.exists() and (not folder.is_dir() or (any(folder.glob("[!.]*")) and not overwrite)):
            raise InputError(f"{folder} is not an empty folder. Choose another, or write into it with --overwrite.")
        with _locked(_work_folder(folder / "files"), folder) as scratch:
            yield scratch
            for file in list(scratch.iterdir()):
                move(file, folder / file.name)
