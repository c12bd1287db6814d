"""Executors run a processor's tasks several at a time, and hand the results over in order."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any, TypeVar

import rasterio
import torch

from ..errors import InputError
from .cache import ResultCache
from .devices import Device

MOST_LANES = 4
"""Each takes memory, and with more they would mostly wait for Python's lock. Further cores go to the networks."""
TICK_SECONDS = 0.1

Item = TypeVar("Item")
ProgressCallback = Callable[[float], None]
"""Takes the share of a task that is done. It may raise, to stop the work."""
Work = Callable[[Any, Any, ProgressCallback], Any]
"""A method of a processor, which takes a task and a progress callback."""


@dataclass(frozen=True)
class Executor:
    submit: Callable[[Work, Any, ProgressCallback], Future[Any]]
    size: int


def perform(work: Work, processor: Any, task: Any, on_progress: ProgressCallback) -> Any:
    # Outside an Env, GDAL prints this thread's warnings.
    with rasterio.Env():
        try:
            return work(processor, task, on_progress)
        except torch.OutOfMemoryError:
            raise InputError("The GPU's memory is full. Close what else uses it, or choose the device cpu.") from None


@contextmanager
def threads(processor: Any, device: Device, tasks: int) -> Iterator[Executor]:
    """Shares torch's threads out among lanes. While one is in the network, the others read and do geometry."""
    cores, stopped = torch.get_num_threads(), Event()
    # Apple's backend is not safe in several threads.
    most = 1 if device.name == "mps" else min(tasks, MOST_LANES) or 1
    lanes = cores // math.ceil(cores / most)
    pool = ThreadPoolExecutor(lanes, "mansard", torch.set_num_threads, (cores // lanes,))

    def submit(work: Work, task: Any, on_progress: ProgressCallback) -> Future[Any]:
        def report_or_stop(share: float) -> None:
            if stopped.is_set():
                raise InterruptedError
            on_progress(share)

        return pool.submit(perform, work, processor, task, report_or_stop)

    try:
        yield Executor(submit, lanes)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


class CachedExecutor:
    """Submits only the work that the result cache lacks. While it waits, `tick` gets the tasks under way."""

    def __init__(self, executor: Executor, cache: ResultCache, tick: Callable[[float], None]) -> None:
        self._executor, self._cache, self._tick = executor, cache, tick
        self._under_way: dict[Path, float] = {}

    def _begin(self, work: Work, task: Any) -> tuple[Future[Any], Path | None]:
        """The result to come, and the entry that is still to be written for it."""
        if (result := self._cache.recall(entry := self._cache.entry(task))) is None:
            return self._executor.submit(work, task, lambda share: self._under_way.update({entry: share})), entry
        future: Future[Any] = Future()
        future.set_result(result)
        return future, None

    def _finish(self, future: Future[Any], entry: Path | None) -> Any:
        while not wait([future], TICK_SECONDS).done:
            self._tick(sum(self._under_way.copy().values()))
        if entry:
            self._under_way.pop(entry, None)
            self._cache.keep(entry, future.result())
        return future.result()

    def map(self, work: Work, tasks: Iterable[tuple[Item, Any]], ahead: int) -> Iterator[tuple[Item, Any]]:
        """Takes items with their tasks, and gives them with their results, with at most `ahead` in hand."""
        begun: deque[tuple[Item, Future[Any], Path | None]] = deque()
        for item, task in tasks:
            begun.append((item, *self._begin(work, task)))
            while begun and (len(begun) >= ahead or begun[0][1].done()):
                yield begun[0][0], self._finish(*begun.popleft()[1:])
        while begun:
            yield begun[0][0], self._finish(*begun.popleft()[1:])
