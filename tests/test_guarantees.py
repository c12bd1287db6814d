"""Promises that hold for every command, each checked in a process of its own."""

import json
import os
import shutil
import struct
import subprocess
import sys
import zlib
from socketserver import TCPServer
from threading import Thread

import geopandas
import pytest
import rasterio
from affine import Affine
from mansard.engine.frames import move_shapes
from mansard.engine.modeling.cards import BUNDLED
from street import HERE, facade, tags

COMMANDS = """
import contextlib, io, json, resource, sys

def forbid(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        attempts.append(f"{event} {arguments}")
        raise OSError("no network")

attempts, results, (room, commands) = [], [], json.load(sys.stdin)
sys.addaudithook(forbid)
from mansard.cli.main import main
if room:
    import psutil, mansard.engine.facades.api, mansard.engine.roofs.api, mansard.training.api
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + room,) * 2)
for command in commands:
    with contextlib.redirect_stderr(said := io.StringIO()):
        try:
            main(command)
        except SystemExit as ended:
            results.append([ended.code, said.getvalue()])
print(json.dumps([attempts, results]))
"""


def run_commands(folder, commands, room=None, **variables):
    """Python's attempts to reach a network, and each command's exit code and words. `room` caps the memory."""
    printed = subprocess.check_output(
        [sys.executable, "-c", COMMANDS],
        input=json.dumps([room, commands], default=str),
        env=os.environ | {"OMP_NUM_THREADS": "1"} | variables,
        cwd=folder,
        text=True,
    )
    return json.loads(printed.splitlines()[-1])


def test_no_command_makes_a_network_request(scene, tmp_path):
    """An audit hook sees Python's sockets. GDAL and PROJ have their own, so their proxy is a listener of ours.

    The imagery is on Britain's national grid, for which PROJ would fetch a datum grid.
    """
    shift = Affine.translation(400_000 - scene.bounds.left, 300_000 - scene.bounds.top)
    scene.save(tmp_path / "ortho.tif", crs="EPSG:27700", transform=shift @ scene.transform)
    outlines = geopandas.GeoSeries([move_shapes(shift, each) for each in scene.outlines[:12]], crs=27700)
    outlines.to_crs(4326).to_file(tmp_path / "footprints.geojson")
    facade(size=(400, 300))[0].save(tmp_path / "photo.jpg", exif=tags(HERE, 10, "M"))
    commands = [
        "roofs ortho.tif --footprints footprints.geojson -o roofs.gpkg",
        "export roofs.gpkg -o roofs.html",
        "export roofs.gpkg -o roofs.geojson",
        "compare roofs.gpkg footprints.geojson -o changes.gpkg",
        "windows photo.jpg -o survey.gpkg --report report.html",
        "train roofs --raster ortho.tif --labels footprints.geojson -o model --steps 1",
    ]
    requests = []
    with TCPServer(("127.0.0.1", 0), lambda connection, *_: requests.append(connection.recv(80))) as listener:
        Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{listener.server_address[1]}"
        variables = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy", "PROJ_NETWORK_ENDPOINT"], address)
        variables |= {"no_proxy": "", "NO_PROXY": "", "PROJ_NETWORK": "ON", "PROJ_USER_WRITABLE_DIRECTORY": tmp_path}
        attempts, results = run_commands(tmp_path, [each.split() for each in commands], **variables)
        listener.shutdown()
    assert attempts + requests == []
    assert [code for code, _ in results] == [0] * len(commands), results


def blank_png(path, side):
    """A whole black picture in RGB, which takes a thousandth of its size on the disk."""

    def chunk(kind, content):
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    packer = zlib.compressobj()
    first, rest = (packer.compress(bytes(100 * (3 * side + 1))) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", first + rest * (side // 100 - 1)) + chunk(b"IEND", b"")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_input_past_a_limit_is_refused_in_little_memory(scene, tmp_path):
    """Each input would take 0.8 GB or more if it were read, and the process may grow by 0.6 GB."""
    huge = {"width": 200_000, "height": 200_000, "count": 3, "dtype": "uint8", "tiled": True, "sparse_ok": True}
    transform = Affine(2, 0, 300_000, 0, -2, 5_800_000)
    rasterio.open(tmp_path / "coarse.tif", "w", crs="EPSG:32631", transform=transform, **huge).close()
    os.truncate(shutil.copytree(BUNDLED["finder"], tmp_path / "model") / "finder.safetensors", 2 * 10**9)
    for name, side in ("over", 30_000), ("under", 14_000):
        blank_png(tmp_path / f"{name}.png", side)
        row = {"image": f"{name}.png", "width": side, "height": side, "metres_per_pixel": 0.3, "buildings": []}
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row))
    causes = {
        "roofs coarse.tif -o roofs.gpkg": "too coarse",
        f"roofs {scene.raster} --model model -o roofs.gpkg": "over 500 MB",
        "evaluate buildings under.jsonl": "The memory ran out",
        "train buildings --dataset over.jsonl -o new": "line 1: its image cannot be read",
    }
    before, commands = set(tmp_path.iterdir()), ["windows over.png under.png -o survey.gpkg", *causes]
    _, (_, *results) = run_commands(tmp_path, [each.split() for each in commands], room=600 * 10**6)
    assert geopandas.read_file(tmp_path / "survey.gpkg", layer="photos").status.tolist() == ["too large"] * 2
    for cause, (code, said) in zip(causes.values(), results, strict=True):
        assert code == 2 and cause in said, said
    assert set(tmp_path.iterdir()) == before | {tmp_path / "survey.gpkg"}
