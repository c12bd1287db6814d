"""However a job is shared out or interrupted, it gives the same layers."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from unittest.mock import patch

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
import torch
from affine import Affine
from distributed import LocalCluster
from mansard import InputError, vectorize_roofs
from mansard.engine.io.raster import source
from mansard.engine.io.raster.bands import Bands
from mansard.engine.io.raster.mosaic import open_mosaic
from mansard.engine.modeling.cards import BUNDLED
from mansard.engine.roofs.detail import Detail
from mansard.engine.roofs.detection.segmenter import BuildingSegmenter
from mansard.engine.roofs.models import load_roof_models
from mansard.engine.roofs.pipeline import crop_of
from mansard.engine.roofs.reconstruction.overlaps import Neighbourhood
from mansard.engine.roofs.reconstruction.predictor import RoofPredictor
from mansard.engine.roofs.types import Detection, RoofCandidate
from mansard.engine.worker.roofs import stream_roofs
from support import assert_clean, layer

STREETS = 4


def save_streets(scene, folder):
    """Rows of three houses, far enough apart to be in blocks of their own."""
    places = [scene.transform @ Affine.translation(1700 * n, 0) for n in range(STREETS)]
    return [scene.save(folder / f"{n}.tif", scene.pixels[:, :170, :480], transform=at) for n, at in enumerate(places)]


@contextmanager
def cores(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def town(scene, tmp_path_factory):
    """The rasters, and their layers from an undisturbed run."""
    rasters = save_streets(scene, folder := tmp_path_factory.mktemp("town"))
    with cores(1):
        assert vectorize_roofs(rasters, folder / "roofs.gpkg").buildings > 2 * STREETS
    return rasters, folder / "roofs.gpkg"


def rows(path):
    with closing(sqlite3.connect(path)) as database:
        names = "buildings", "faces", "edges", "corners", "coverage"
        return [database.execute(f"SELECT * FROM {name}").fetchall() for name in names]


def spy(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


def stopped(rasters, output, **options):
    def cancel(progress):
        if progress.buildings:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vectorize_roofs(rasters, output, report=cancel, **options)


def test_several_threads_give_the_layers_of_one(town, tmp_path):
    with cores(3):
        vectorize_roofs(town[0], tmp_path / "roofs.gpkg")
        assert torch.get_num_threads() == 3
    assert rows(tmp_path / "roofs.gpkg") == rows(town[1])


def test_roofs_of_two_blocks_do_not_overlap():
    def roofs_at(*lefts):
        block, boxes = Neighbourhood(world), [shapely.box(left, 0, left + 10, 10) for left in lefts]
        candidates = [RoofCandidate(np.array([box]), 0.9, np.array([box.exterior]), np.array([0.8])) for box in boxes]
        return [block.place(Detection(box), candidate)[0] for box, candidate in zip(boxes, candidates, strict=True)]

    scene = Neighbourhood(world := shapely.box(-99, -99, 99, 99))
    scene.admit(roofs_at(0, 40))
    (cut,), (apart,), covered = scene.admit(later := roofs_at(9, 22, 41))
    assert cut.outline.bounds == (10.003, 0, 19, 10) and (cut.source, cut.confidence) == ("graph", 0.9)
    assert apart is later[1] and covered == []


KILLED = """
import os, sys, mansard, torch
torch.set_num_threads(1)
mansard.vectorize_roofs(sys.argv[2:], sys.argv[1], report=lambda progress: progress.buildings > 3 and os._exit(9))
"""


def test_a_killed_run_goes_on_and_gives_the_same_layers(town, tmp_path, monkeypatch):
    output = tmp_path / "roofs.gpkg"
    assert subprocess.run([sys.executable, "-c", KILLED, output, *town[0]]).returncode == 9
    assert not output.exists()
    torn = min(tmp_path.rglob("*.json.gz"))
    torn.write_bytes(torn.read_bytes()[:40])
    batches = spy(monkeypatch, RoofPredictor, "predictions")
    with cores(1):
        result = vectorize_roofs(town[0], output)
    assert "Going on" in result.plan() and 0 < sum(len(crops) for _, crops, _ in batches) < result.buildings
    assert rows(output) == rows(town[1]) and list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("change", ["nothing", "pixels", "weights", "detail", "bands", "area"])
def test_a_run_goes_on_only_if_nothing_has_changed(scene, tmp_path, change):
    tile = scene.save(tmp_path / "tile.tif", scene.pixels[:, :170, :170])
    rasterio.shutil.copy(tile, raster := tmp_path / "view.vrt", driver="VRT")
    options = {"model": shutil.copytree(BUNDLED["reader"], tmp_path / "model")}
    stopped(raster, output := tmp_path / "roofs.gpkg", **options)
    if change == "pixels":
        before = tile.stat()
        scene.save(tile, scene.pixels[:, 170:340, :170])
        os.utime(tile, ns=(before.st_atime_ns, before.st_mtime_ns + 1000 * (os.name == "nt")))
    if change == "weights":
        weights = bytearray((path := next(options["model"].glob("*.safetensors"))).read_bytes())
        weights[-2] ^= 1
        path.write_bytes(weights)
    west, south, _, north = scene.bounds
    changes = {"detail": "fine", "bands": [3, 2, 1], "area": (west, south, west + 30, north)}
    options |= {change: changes[change]} if change in changes else {}
    assert vectorize_roofs(raster, output, **options).resumed == (change == "nothing")


def test_the_panel_goes_on_in_a_new_file(scene, tmp_path, monkeypatch):
    def stream(name, stop):
        sent = []

        def emit(kind, layers=(), **_):
            sent.extend(layers["buildings"]["geometry"] if "buildings" in layers else [])
            if stop and sent:
                raise KeyboardInterrupt

        stream_roofs(emit, str(tmp_path / name), raster=str(raster), area=None, detail="main")
        return sent

    raster = scene.save(tmp_path / "house.tif", scene.pixels[:, :170, :170])
    with pytest.raises(KeyboardInterrupt):
        stream("first.gpkg", stop=True)
    batches = spy(monkeypatch, RoofPredictor, "predictions")
    resumed = stream("second.gpkg", stop=False)
    assert not batches and not list(tmp_path.glob(".*"))
    assert resumed == stream("third.gpkg", stop=False) and resumed and batches


def test_a_second_run_on_one_output_is_refused_and_the_first_ends_well(town, tmp_path):
    def again(progress):
        with pytest.raises(InputError, match="Another run is writing"):
            vectorize_roofs(town[0], tmp_path / "roofs.gpkg")

    assert vectorize_roofs(town[0][0], tmp_path / "roofs.gpkg", report=again).buildings
    assert_clean(tmp_path / "roofs.gpkg")


def test_batches_are_halved_when_the_gpu_is_full(scene, tmp_path, monkeypatch):
    def predictions(self, crops, detail):
        sizes.append(len(crops))
        if len(crops) > fitting:
            raise torch.OutOfMemoryError
        return original(self, crops, detail)

    models, original, sizes, fitting = load_roof_models(), RoofPredictor.predictions, [], 2
    monkeypatch.setattr(RoofPredictor, "predictions", predictions)
    monkeypatch.setattr(models.predictor, "batch_pixels", 10**7)
    with open_mosaic([scene.raster]) as mosaic:
        crops = [crop_of(mosaic, shapely.box(12, 12, 26, 26), Detail.MAIN)] * 9
    assert [index for index, *_ in models.predictor.predict(crops, Detail.MAIN)] == list(range(9))
    assert sizes == [9, 4, 2, 2, 2, 2, 1]
    fitting = 0
    with pytest.raises(InputError, match="GPU's memory is full"):
        vectorize_roofs(scene.raster, tmp_path / "roofs.gpkg")


@pytest.mark.parametrize("nodata", [None, 90])
def test_the_segmenter_sees_no_block_of_nodata_or_of_one_colour(scene, tmp_path, monkeypatch, nodata):
    raster = scene.save(tmp_path / "fill.tif", np.full((3, 300, 4000), 90, np.uint8), nodata=nodata)
    load_roof_models().seconds_for(1, None)
    seen = spy(monkeypatch, BuildingSegmenter, "chances")
    result = vectorize_roofs(raster, tmp_path / "roofs.gpkg")
    assert not seen and result.read_km2 == pytest.approx(0 if nodata else result.area_km2, rel=0.01)
    assert layer(tmp_path / "roofs.gpkg", "buildings").empty


def test_a_coarse_read_takes_the_overviews(scene, tmp_path):
    raster = scene.save(tmp_path / "scene.tif", np.full((3, 512, 512), 200, np.uint8), tiled=True)
    with rasterio.open(raster, "r+") as file:
        file.build_overviews([2, 4])
    with rasterio.open(raster, "r+") as file:
        file.write(np.full((3, 512, 512), 50, np.uint8))
    with open_mosaic([raster]) as mosaic:
        assert [mosaic.read(Affine.scale(metres), (64, 64))[0][9, 9, 0] for metres in (0.2, 0.8)] == [50, 200]


@pytest.mark.parametrize(("nodata", "views"), [(None, 0), (7, 0), (None, 1), (7, 2)])
def test_wide_strips_are_decoded_once_even_behind_vrts(scene, tmp_path, monkeypatch, nodata, views):
    pixels = scene.pixels.clip(8)
    pixels[:, 100:300, 200:400] = 7
    raster = scene.save(tmp_path / "strips.tif", pixels, compress="deflate", nodata=nodata)
    for number in range(views):
        rasterio.shutil.copy(raster, view := tmp_path / f"{number}.vrt", driver="VRT")
        raster = view
    grids = [Affine.translation(x, y) @ Affine.scale(m) for x in (0, 30, 120) for y in (40, 0) for m in (0.2, 0.4)]
    with open_mosaic([raster]) as mosaic:
        direct = [mosaic.read(grid, (200, 200)) for grid in grids]
    monkeypatch.setattr(source, "CACHE_BYTES", 10**6)
    reads = spy(monkeypatch, Bands, "read")
    with open_mosaic([raster], scratch=tmp_path) as mosaic:
        for grid, (image, valid) in zip(grids, direct, strict=True):
            copied, there = mosaic.read(grid, (200, 200))
            assert (there == valid).all() and abs(copied.astype(int) - image)[valid].max() <= 1
    heights = [window.height for _, dataset, _, window in reads if dataset.name == str(raster)]
    probes_for_a_collar = 8 * source.CORNER_PX
    assert sum(heights) == pixels.shape[1] + probes_for_a_collar


@patch.dict(os.environ)
def test_a_cluster_gives_the_same_layers_though_a_worker_is_killed(town, tmp_path):
    def kill_one(progress):
        if progress.share_done and not killed:
            busy = [name for name, worker in cluster.scheduler.workers.items() if worker.processing]
            killed.extend(nanny.pid for nanny in cluster.workers.values() if nanny.worker_address in busy[:1])
            for pid in killed:
                os.kill(pid, 9)

    killed, loopback = (
        [],
        {"host": "127.0.0.1"} | dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0"),
    )
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **loopback) as cluster:
        result = vectorize_roofs(town[0], tmp_path / "a.gpkg", scheduler=cluster.scheduler_address, report=kill_one)
    assert killed and "on 2 workers" in result.plan()
    assert rows(tmp_path / "a.gpkg") == rows(town[1])


def test_a_scheduler_that_does_not_answer_is_refused(town, tmp_path, monkeypatch):
    monkeypatch.setattr("mansard.engine.runtime.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="No Dask scheduler answers"):
        deaf.bind(("127.0.0.1", 0))
        vectorize_roofs(town[0], tmp_path / "roofs.gpkg", scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
