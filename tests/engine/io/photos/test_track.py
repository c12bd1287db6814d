from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from mansard import InputError
from mansard.engine.io.photos.capture import Capture
from mansard.engine.io.photos.track import Track
from street import HERE, beside

START = datetime(2024, 5, 1, 8, tzinfo=UTC)
WALK = [(10 * n, 0, 10 * n) for n in range(7)] + [(60 + 10 * n, 10 * n, 60) for n in range(1, 7)]
"""Seconds, metres east and metres north: a minute north, and a minute east."""


def gpx(folder, *segments, origin=HERE):
    def point(seconds, east, north):
        (lon, lat), time = beside(east, north, origin), START + timedelta(seconds=seconds)
        return f'<trkpt lat="{lat}" lon="{lon}"><time>{time:%Y-%m-%dT%H:%M:%SZ}</time></trkpt>'

    body = "".join(f"<trkseg>{''.join(point(*each) for each in points)}</trkseg>" for points in segments)
    (path := folder / "gång.GPX").write_text(f'<?xml version="1.0"?><gpx version="1.1"><trk>{body}</trk></gpx>')
    return path


def at(seconds, **tags):
    return Capture((START + timedelta(seconds=seconds)).isoformat(), **tags)


def test_the_position_is_between_two_points_and_the_heading_is_to_the_cameras_side(tmp_path):
    for side, turn in {"front": 0, "right": 90, "back": 180, "left": 270}.items():
        track = Track(gpx(tmp_path, WALK), side=side)
        for seconds, place, travel in (-5, (0, 0), 0), (25, (0, 25), 0), (95, (35, 60), 90):
            found = track.locate(at(seconds, problem="it has no GPS tags"))
            assert found.position == pytest.approx(beside(*place), abs=1e-7) and found.problem is None
            assert found.heading == (travel + turn) % 360
    assert Track(gpx(tmp_path, WALK)).locate(at(25)).heading is None


def test_a_photos_own_tags_win(tmp_path):
    track = Track(gpx(tmp_path, WALK), side="right")
    assert track.locate(at(25, position=(1, 2))) == at(25, position=(1, 2), heading=90)
    assert track.locate(at(25, heading=7)).heading == 7
    assert 3 < track.locate(at(25, magnetic_heading=0)).heading < 7


def test_the_cameras_clock(tmp_path):
    path, place = gpx(tmp_path, WALK), pytest.approx(beside(0, 25), abs=1e-7)
    clocks = {None: "10:00:25+02:00", "+02:00": "10:00:25", "-0:00:30": "07:59:55", 7230: "10:00:55+02:00"}
    for offset, clock in clocks.items():
        assert (track := Track(path, offset)).locate(Capture(f"2024-05-01T{clock}")).position == place
        assert not track.remark()
    assert (track := Track(path)).locate(Capture("2024-05-01T08:00:25")).position == place and "UTC" in track.remark()
    assert "2.0 h after the track ends" in track.locate(Capture("2024-05-01T10:00:25")).problem
    assert track.locate(timeless := Capture(problem="it has no GPS tags or time")) == timeless


def test_a_stop_keeps_the_heading_and_a_gap_gives_no_position(tmp_path):
    rng = np.random.default_rng(0)
    stop = [(40 + n, *rng.uniform(-2, 2, 2) + (0, 30)) for n in range(60)]
    track = Track(gpx(tmp_path, [(3000, 900, 900)], [*WALK[:4], *stop, (1000, 0, 40), (1010, 0, 50)]), side="right")
    assert [track.locate(at(seconds)).heading for seconds in (70, 500)] == pytest.approx([90, 90], abs=12)
    assert "not recording" in track.locate(at(2000)).problem
    assert track.locate(at(3000)).position and track.locate(at(3000)).heading is None


def test_a_track_across_the_180th_meridian(tmp_path):
    found = Track(gpx(tmp_path, [(0, -10, 0), (20, 10, 0)], origin=(180, -16.8)), side="front").locate(at(15))
    assert found.position == pytest.approx(beside(5, 0, (180, -16.8))) and found.heading == 90


def test_a_point_without_a_fix_is_passed_over(tmp_path):
    text = (path := gpx(tmp_path, WALK)).read_text().replace("<gpx ", '<gpx xmlns="urn:gpx" ')
    for fix in 'lat="NaN" lon="1"', 'lat="0" lon="0"', "":
        point = f"<trkpt {fix}><time>2024-05-01T08:00:24Z</time></trkpt>"
        path.write_text(text.replace("<trkseg>", f"<trkseg>{point}"), encoding="utf-16")
        assert Track(path).locate(at(25)).position == pytest.approx(beside(0, 25), abs=1e-7)


def test_what_is_no_track_is_refused(tmp_path):
    (tmp_path / "text.gpx").write_text("hello")
    (tmp_path / "route.gpx").write_text('<gpx version="1.1"><trk><trkseg><trkpt lat="1" lon="2"/></trkseg></trk></gpx>')
    (tmp_path / "cut.gpx").write_bytes(gpx(tmp_path, WALK).read_bytes()[:-70])
    for name, words in {"gone": "no file", "text": "as a GPX", "route": "with a time", "cut": "as a GPX"}.items():
        with pytest.raises(InputError, match=words):
            Track(tmp_path / f"{name}.gpx")
    for options, words in ({"clock_offset": "2h"}, "HH:MM"), ({"side": "up"}, "front, right"):
        with pytest.raises(InputError, match=words):
            Track(gpx(tmp_path, WALK), **options)
