"""A tile server that fails some requests never passes for ground without buildings."""

import io
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import PIL.Image
import pytest
from mansard import InputError, vectorize_roofs
from support import CRS, f1, shapes

SERVICE = """<GDAL_WMS><Service name="TMS"><ServerUrl>http://127.0.0.1:{port}/${{x}}</ServerUrl></Service><DataWindow>
<UpperLeftX>{box.left}</UpperLeftX><UpperLeftY>{box.top}</UpperLeftY><LowerRightX>{box.right}</LowerRightX>
<LowerRightY>{box.bottom}</LowerRightY><TileLevel>0</TileLevel><TileCountX>2</TileCountX><YOrigin>top</YOrigin>
</DataWindow><Projection>{crs}</Projection><BlockSizeX>480</BlockSizeX><BlockSizeY>480</BlockSizeY>
<ZeroBlockHttpCodes>404</ZeroBlockHttpCodes></GDAL_WMS>"""


@pytest.fixture
def half_served(scene, tmp_path, request, monkeypatch):
    """The scene as two tiles, of which the eastern is answered with an error code."""

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/0":
                return self.send_error(request.param)
            PIL.Image.fromarray(scene.pixels[..., :480].transpose(1, 2, 0)).save(tile := io.BytesIO(), "PNG")
            self.send_response(200)
            self.end_headers()
            return self.wfile.write(tile.getvalue())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Tiles) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (path := tmp_path / "tiles.xml").write_text(SERVICE.format(port=server.server_port, box=scene.bounds, crs=CRS))
        yield path
        server.shutdown()


@pytest.mark.parametrize("half_served", [500], indirect=True)
def test_a_failed_request_stops_the_run(half_served, tmp_path):
    with pytest.raises(InputError, match="server"):
        vectorize_roofs(half_served, tmp_path / "roofs.gpkg")
    assert not (tmp_path / "roofs.gpkg").exists()


@pytest.mark.parametrize("half_served", [404], indirect=True)
def test_a_missing_tile_is_a_gap(half_served, scene, tmp_path):
    assert "50% of the area has no imagery" in vectorize_roofs(half_served, tmp_path / "roofs.gpkg").outcome()
    assert f1(scene.outlines[:9], shapes(tmp_path / "roofs.gpkg")) > 0.9
