"""A crew on a Dask cluster. Its workers see the rasters and the model under the same paths as the client."""

import os
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import rasterio.env
import shapely

from ..errors import InputError
from ..imagery.files import CACHE_BYTES
from ..imagery.mosaic import Mosaic, Rasters
from .crew import Crew, Work, perform
from .detail import Detail
from .scene import Tell
from .site import Site
from .tools import load_tools

CONNECT_SECONDS, WORKER_SECONDS = 5, 60
_opening = Lock()


@dataclass(frozen=True)
class Order:
    """What a worker needs to set up a site."""

    rasters: Rasters
    model: Path | None
    device: str
    area: bytes
    detail: Detail
    finds: bool
    method: str
    fingerprint: str
    """Keeps a worker from using files that it opened before they changed."""


@lru_cache(maxsize=1)
def _site(order: Order) -> tuple[Site, TemporaryDirectory[str]]:
    rasterio.env.set_gdal_config("GDAL_CACHEMAX", CACHE_BYTES)
    scratch = TemporaryDirectory(prefix="mansard-", ignore_cleanup_errors=True)
    mosaic, tools = Mosaic(order.rasters, Path(scratch.name)), load_tools(order.model, order.device)
    site = Site(mosaic, tools, shapely.from_wkb(order.area), order.detail, order.finds)
    if site.tools.digest != order.method:
        raise InputError("A worker of the cluster has another version of Mansard or of the model. Install the same.")
    return site, scratch


def _on_worker(order: Order, work: Work, task: Any) -> Any:
    with _opening:
        site, _ = _site(order)
    return perform(work, site, task, lambda share: None)


@contextmanager
def cluster(site: Site, address: str, device: str) -> Iterator[Crew]:
    """Each worker chooses its `device` for itself. Dask gives the work of one that dies to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask. Install Mansard with its extra: pip install '.[dask]'") from None
    rasters = site.mosaic.rasters
    rasters = replace(rasters, paths=tuple(os.path.abspath(p) if os.path.exists(p) else p for p in rasters.paths))
    order = Order(
        rasters,
        site.tools.model,
        device,
        site.on_map.wkb,
        site.detail,
        site.finds,
        site.tools.digest,
        site.fingerprint(),
    )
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

        def submit(work: Work, task: Any, tell: Tell) -> Future[Any]:
            return executor.submit(_on_worker, order, work, task)

        try:
            yield Crew(submit, sum(client.nthreads().values()))
        except KilledWorker as error:
            raise InputError("One block has killed several workers. Give each at least 2 GB of memory.") from error
        finally:
            executor.shutdown(wait=False)
