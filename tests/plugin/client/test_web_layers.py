# ruff: noqa: E501
from urllib.parse import parse_qs, quote, urlsplit

import pytest
from driver import features, matches
from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRectangle
from servers import serving

HALF_WORLD = 20037508.342789244
UTM, MERCATOR = QgsCoordinateReferenceSystem("EPSG:32631"), QgsCoordinateReferenceSystem("EPSG:3857")
WMS = """<WMS_Capabilities version="1.3.0" xmlns:xlink="http://www.w3.org/1999/xlink"><Service><Name>WMS</Name></Service>
<Capability><Request><GetMap><Format>image/png</Format><DCPType><HTTP><Get><OnlineResource xlink:href="{url}/map?"/></Get>
</HTTP></DCPType></GetMap></Request><Layer><Name>ortho</Name><Title>ortho</Title><CRS>EPSG:3857</CRS>
<BoundingBox CRS="EPSG:3857" minx="0" miny="7000000" maxx="900000" maxy="8000000"/></Layer></Capability></WMS_Capabilities>"""
WMTS = """<Capabilities xmlns="http://www.opengis.net/wmts/1.0" xmlns:ows="http://www.opengis.net/ows/1.1" version="1.0.0">
<Contents><Layer><ows:Identifier>ortho</ows:Identifier><Style><ows:Identifier>plain</ows:Identifier></Style>
<ows:WGS84BoundingBox><ows:LowerCorner>0 50</ows:LowerCorner><ows:UpperCorner>9 60</ows:UpperCorner></ows:WGS84BoundingBox>
<Format>image/png</Format><TileMatrixSetLink><TileMatrixSet>web</TileMatrixSet></TileMatrixSetLink>
<ResourceURL format="image/png" resourceType="tile" template="{url}/{{TileMatrix}}/{{TileCol}}/{{TileRow}}"/></Layer>
<TileMatrixSet><ows:Identifier>web</ows:Identifier><ows:SupportedCRS>EPSG:3857</ows:SupportedCRS><TileMatrix>
<ows:Identifier>18</ows:Identifier><ScaleDenominator>2132.729583849784</ScaleDenominator>
<TopLeftCorner>-20037508.342789244 20037508.342789244</TopLeftCorner><TileWidth>256</TileWidth><TileHeight>256</TileHeight>
<MatrixWidth>262144</MatrixWidth><MatrixHeight>262144</MatrixHeight></TileMatrix></TileMatrixSet></Contents></Capabilities>"""
FAILURES = {
    "missing": (404, {}, b""),
    "overloaded": (503, {}, b""),
    "login page": (200, {"Content-Type": "text/html"}, b"<p>Sign in"),
    "cut short": (200, {"Content-Type": "image/png"}, b"\x89PNG\r\n\x1a\n"),
}
SOURCES = {
    "xyz": lambda url: f"type=xyz&zmin=0&zmax=19&url={quote(url + '/{z}/{x}/{y}', safe=':/')}",
    "wms": lambda url: f"crs=EPSG:3857&format=image/png&layers=ortho&styles&url={url}/wms",
    "wmts": lambda url: (
        f"crs=EPSG:3857&format=image/png&layers=ortho&styles=plain&tileMatrixSet=web&url={url}/WMTSCapabilities.xml"
    ),
}


@pytest.fixture
def server(scene, tmp_path):
    """Serves the scene in all three ways. Tiles east of `server.fails_from` fail."""

    def answer(request):
        parts = urlsplit(request.path)
        if parts.path in ("/wms", "/WMTSCapabilities.xml"):
            return (
                200,
                {"Content-Type": "text/xml"},
                (WMS if parts.path == "/wms" else WMTS).format(url=answer.url).encode(),
            )
        if parts.path == "/map":
            query = {name: values[0] for name, values in parse_qs(parts.query).items()}
            box, size = list(map(float, query["BBOX"].split(","))), (int(query["WIDTH"]), int(query["HEIGHT"]))
        else:
            zoom, x, y = map(int, parts.path.split("/")[1:])
            side, size = 2 * HALF_WORLD / 2**zoom, (256, 256)
            box = [
                x * side - HALF_WORLD,
                HALF_WORLD - (y + 1) * side,
                (x + 1) * side - HALF_WORLD,
                HALF_WORLD - y * side,
            ]
        if box[0] > answer.fails_from or box[2] - box[0] > 2000:
            return answer.failure
        options = {
            "dstSRS": "EPSG:3857",
            "outputBounds": box,
            "width": size[0],
            "height": size[1],
            "resampleAlg": "bilinear",
        }
        path = tmp_path / f"{id(request)}.png"
        gdal.Translate(str(path), gdal.Warp("", str(scene.raster), format="MEM", dstAlpha=True, **options))
        return 200, {"Content-Type": "image/png"}, path.read_bytes()

    answer.fails_from, answer.failure = HALF_WORLD, FAILURES["missing"]
    with serving(answer) as answer.url:
        yield answer


def on_the_web(geometry):
    from mansard.plugin.geometry import reprojected

    return reprojected(geometry, UTM, MERCATOR)


def show(app, server, kind):
    app.canvas.freeze(True)
    assert app.add(SOURCES[kind](server.url), "wms").isValid()
    app.choose(app.run.area.way, "view")
    app.look_at(on_the_web(QgsGeometry.fromRect(QgsRectangle(500_000, 6_099_904, 500_096, 6_100_000))).boundingBox())
    app.canvas.freeze(False)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_web_layer_gives_the_roofs_in_true_metres(app, scene, server, kind):
    show(app, server, kind)
    found = features(app.vectorize(), "buildings")
    assert matches(map(on_the_web, scene.outlines), found) == 9
    assert sum(building["area_m2"] for building in found) == pytest.approx(
        sum(each.area() for each in scene.outlines), rel=0.1
    )


@pytest.mark.parametrize("failure", FAILURES)
def test_tiles_that_fail_are_a_gap_in_coverage(app, scene, server, failure):
    server.failure = FAILURES[failure]
    server.fails_from = on_the_web(scene.outlines[0]).boundingBox().xMinimum()
    show(app, server, "xyz")
    covered = QgsGeometry.unaryUnion([part.geometry() for part in features(app.vectorize(), "coverage")])
    assert covered.intersects(on_the_web(scene.outlines[0])) and not covered.intersects(on_the_web(scene.outlines[8]))
    assert "has no imagery" in app.run.outcome.text()


def test_the_whole_world_is_not_taken_for_a_small_job(app, server):
    show(app, server, "xyz")
    app.choose(app.run.area.way, "layer")
    app.qtbot.waitUntil(lambda: " h, if" in app.run.estimate.text())


def test_a_server_that_gives_nothing_is_an_error(app, server):
    server.fails_from = -HALF_WORLD - 1
    show(app, server, "xyz")
    app.press(app.run.start)
    app.settle()
    assert "gave no imagery" in str(app.errors[0]) and app.roof_controller.store is None
