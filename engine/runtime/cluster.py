"""An executor on a Dask cluster. Its workers see the rasters and the model under the same paths as the client."""

from collections.abc import Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Protocol

from ..errors import InputError
from .executors import Executor, ProgressCallback, Work, perform

CONNECT_SECONDS, WORKER_SECONDS = 5, 60
_opening = Lock()


class JobSpec(Hashable, Protocol):
    """What a worker needs to set up the processor that its tasks are run on."""

    def open(self, scratch: Path) -> Any: ...


@lru_cache(maxsize=1)
def _opened(spec: JobSpec) -> tuple[Any, TemporaryDirectory[str]]:
    scratch = TemporaryDirectory(prefix="mansard-", ignore_cleanup_errors=True)
    return spec.open(Path(scratch.name)), scratch


def _on_worker(spec: JobSpec, work: Work, task: Any) -> Any:
    with _opening:
        processor, _ = _opened(spec)
    return perform(work, processor, task, lambda share: None)


@contextmanager
def cluster(spec: JobSpec, address: str) -> Iterator[Executor]:
    """Dask gives the work of a worker that dies to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Mansard with its extra: pip install '.[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no worker. Start one: dask worker {address}") from None
        executor = client.get_executor(pure=False)

        def submit(work: Work, task: Any, on_progress: ProgressCallback) -> Future[Any]:
            return executor.submit(_on_worker, spec, work, task)

        try:
            yield Executor(submit, sum(client.nthreads().values()))
        except KilledWorker as error:
            raise InputError("One block has killed several workers. Give each at least 2 GB of memory.") from error
        finally:
            executor.shutdown(wait=False)
