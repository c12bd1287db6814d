import json

import PIL.Image
import pytest
from mansard.engine.io.photos.capture import Capture
from mansard.engine.io.photos.reading import captures_of, read_photo
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational
from street import packet, tags

PLACE, TIME = (-70.5, -33.25), "2024-02-06T14:30:05"
CLEAN = Capture(TIME, PLACE, 250)
GPS_TIME = {GPS.GPSDateStamp: "2024:02:06", GPS.GPSTimeStamp: (17.0, 29.0, 50.0)}


@pytest.fixture
def capture(tmp_path):
    def read(*values, gps=None, xmp=b"", ending="jpg", **options):
        (exif := PIL.Image.Exif()).load(tags(*values, **options))
        exif.get_ifd(IFD.Exif)
        exif.get_ifd(IFD.GPSInfo).update(gps or {})
        PIL.Image.new("RGB", (64, 48)).save(path := tmp_path / f"a.{ending}", exif=exif.tobytes(), xmp=xmp)
        found = read_photo(path, 64).capture
        assert list(captures_of([path])) == [found]
        return found

    return read


@pytest.mark.parametrize("ending", ["jpg", "webp", "heic"])
@pytest.mark.parametrize(
    "properties",
    [
        {"exif:GPSLongitude": "70,30.0W", "exif:GPSLatitude": "33,15,0S", "exif:GPSImgDirection": "500/2"},
        {"drone-dji:GpsLongtitude": "-70.5", "drone-dji:GpsLatitude": "-33.25", "drone-dji:GimbalYawDegree": "-110.0"}
        | {"drone-dji:FlightYawDegree": "+3.0"},
    ],
)
def test_xmp_as_attributes_or_elements(capture, properties, ending):
    attributes = " ".join(f'{name}="{value}"' for name, value in properties.items())
    elements = "".join(f"<{name}>{value}</{name}>" for name, value in properties.items())
    assert capture(xmp=packet(attributes), ending=ending) == capture((0, 0), xmp=packet("", elements)) == CLEAN
    assert capture((1, 2), 3, xmp=packet(attributes)) == Capture(TIME, (1, 2), 3)


def test_a_sidecar_fills_in_and_a_broken_packet_does_no_harm(capture, tmp_path):
    (tmp_path / "a.xmp").write_bytes(packet('exif:GPSLongitude="70,30W" exif:GPSLatitude="33,15S"'))
    assert capture(None, 250, xmp=b"<rdf:RDF") == CLEAN


def test_mapillarys_description(capture):
    told = {"MAPLongitude": -70.5, "MAPLatitude": -33.25, "MAPCaptureTime": "2024_02_06_17_30_05_000"}
    more = {Base.ImageDescription: json.dumps(told | {"MAPCompassHeading": {"TrueHeading": 250, "MagneticHeading": 9}})}
    assert capture(more=more) == Capture("2024-02-06T17:30:05+00:00", PLACE, 250)
    assert capture(PLACE, more={Base.ImageDescription: "[1]"}).position == PLACE


def test_a_missing_position_says_why_and_only_djis_void_fix_is_believed(capture):
    void, blank = {GPS.GPSStatus: "V"}, {GPS.GPSLatitude: (IFDRational(0, 0),) * 3, GPS.GPSLatitudeRef: "\0"}
    assert capture(PLACE, gps=void, more={Base.Make: "DJI"}).position == PLACE
    found = {"void": capture(PLACE, gps=void), "0, 0": capture((0, 0)), "not on Earth": capture((10, 95))}
    for words, each in (found | {"blank": capture(gps=blank), "no GPS tags": capture()}).items():
        assert each.position is None and words in each.problem


def test_headings_outside_the_circle(capture):
    assert capture(PLACE, 610).heading == capture(PLACE, IFDRational(2**32 - 110)).heading == 250
    assert capture(PLACE, 65535).heading is None


@pytest.mark.parametrize(
    ("place", "declination"), [((172.63, -43.53), 24.5), ((-122.3, 47.6), 15.2), ((-47, -23), -21.5)]
)
def test_a_magnetic_heading_turns_to_true_north(capture, place, declination):
    found = capture(place, 350, "M")
    assert found.magnetic_heading == 350 and found.heading == pytest.approx((350 + declination) % 360, abs=0.6)
    assert capture(None, 350, "M").heading is None
    for taken in None, "1980-01-01T00:00:00", "2099-01-01T00:00:00":
        assert Capture(taken, place, None, 90).with_true_heading().heading == pytest.approx(90 + declination, abs=3)


def test_gps_gives_the_time_or_bears_out_the_cameras_clock(capture):
    signed = {Base.Software: "G950FXXU3", Base.DateTime: "2024:02:06 14:30:05"}
    assert capture(gps=GPS_TIME, more=signed).taken == capture(gps=GPS_TIME).taken == TIME
    for more in signed | {Base.DateTime: "2024:03:01 09:00:00"}, {Base.Make: "x"}:
        assert capture(gps=GPS_TIME, more=more).taken == "2024-02-06T17:29:50+00:00"
