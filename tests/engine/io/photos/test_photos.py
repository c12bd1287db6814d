import os
import struct
import zlib
from unittest.mock import Mock

import numpy as np
import PIL.Image
import pytest
from mansard import InputError
from mansard.engine.io.photos.decoding import TURNS
from mansard.engine.io.photos.exif import read_capture
from mansard.engine.io.photos.finding import find_photos
from mansard.engine.io.photos.reading import PhotoError, read_again, read_photo
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import IFDRational
from street import packet, tags

UPRIGHT = np.zeros((96, 128, 3), np.uint8)
UPRIGHT[:48, :64], UPRIGHT[:48, 64:], UPRIGHT[48:, :64] = (250, 0, 0), (0, 250, 0), (0, 0, 250)


def saved(path, pixels=UPRIGHT, **options):
    PIL.Image.fromarray(pixels).save(path, **options)
    return path


def refusal(path):
    with pytest.raises(PhotoError) as raised:
        read_photo(path, 1000)
    return raised.value


@pytest.mark.parametrize("ending", ["JPG", "png", "tif", "webp", "HEIC"])
def test_every_format_comes_out_upright_in_every_orientation(tmp_path, ending):
    for orientation in range(1, 9):
        stored = PIL.Image.fromarray(UPRIGHT)
        if orientation > 1:
            stored = stored.transpose(TURNS[{6: 8, 8: 6}.get(orientation, orientation)])
        stored.save(
            path := tmp_path / f"{orientation}.{ending}", exif=tags((-70.5, -33.25), 45, orientation=orientation)
        )
        photo = read_photo(path, 64)
        assert photo.size == (128, 96) and np.abs(photo.image - UPRIGHT[::2, ::2].astype(int)).mean() < 8, orientation
        assert photo.capture.position == (-70.5, -33.25) and photo.capture.heading == 45
        assert photo.capture.taken == "2024-02-06T14:30:05"


def test_deep_grey_palette_alpha_and_print_colours(tmp_path):
    grey = UPRIGHT[..., 0] // 2 + UPRIGHT[..., 1]
    deep = read_photo(saved(tmp_path / "deep.png", grey.astype(np.uint16) * 257), 1000).image
    assert np.abs(deep[..., 0] - grey.astype(int)).max() <= 5
    for mode, name in ("P", "a.png"), ("RGBA", "b.png"), ("CMYK", "c.jpg"):
        PIL.Image.fromarray(UPRIGHT).convert(mode).save(tmp_path / name)
        assert np.abs(read_photo(tmp_path / name, 1000).image - UPRIGHT.astype(int)).mean() < 8


def test_tags_that_make_no_sense_are_absent(tmp_path):
    def capture(*values, **options):
        return read_photo(saved(tmp_path / "a.jpg", exif=tags(*values, **options)), 64).capture

    assert capture((0, 0)).position is None and capture((10, 95)).position is None
    assert capture((0, 51.5), 0).position == (0, 51.5) and capture((0, 51.5), 360).heading == 0
    magnetic = capture((1, 1), 120, "M")
    assert 120 - 6 < magnetic.heading < 120 - 2 and magnetic.magnetic_heading == 120
    assert capture((1, 1), IFDRational(0, 0)).heading is None
    assert capture(more={Base.DateTimeOriginal: "0000:00:00 00:00:00", Base.FocalLengthIn35mmFilm: 0}).taken is None
    more = {Base.DateTimeOriginal: "2024:02:06 04:17:00", Base.OffsetTimeOriginal: "+03:00"}
    assert capture(more=more).taken == "2024-02-06T04:17:00+03:00"
    assert capture(more={Base.FocalLengthIn35mmFilm: 26}).field_of_view == pytest.approx(67.3, abs=0.2)
    for ending in "jpg", "png", "webp":
        for exif in b"Exif\0\0nonsense", tags((1, 1))[:12]:
            assert read_photo(saved(tmp_path / f"b.{ending}", exif=exif, dpi=(72, 72)), 64).size == (128, 96)


def test_the_time_is_that_of_the_shot_and_not_of_an_edit(tmp_path):
    def taken(more):
        return read_photo(saved(tmp_path / "a.jpg", exif=tags(more=more)), 64).capture.taken

    changed = {Base.DateTime: "2024:03:01 09:00:00", Base.OffsetTime: "+01:00"}
    assert taken(changed) == "2024-03-01T09:00:00+01:00" and taken(changed | {Base.Software: "GIMP"}) is None
    blank = {Base.DateTimeOriginal: "    :  :     :  :  ", Base.DateTimeDigitized: "2024:02:06 04:17:00"}
    assert taken(changed | blank) == "2024-02-06T04:17:00"


def test_signed_degrees_take_their_minutes_with_them():
    gps = {"GPSLongitude": (-70.0, 30.0, 0.0), "GPSLatitude": (-33.0, -15.0, 0.0)}
    assert read_capture([gps | {"GPSLongitudeRef": "W", "GPSLatitudeRef": "S"}], (4, 3)).position == (-70.5, -33.25)


def test_a_photo_may_be_scaled_after_its_run_but_not_turned(tmp_path):
    assert read_again(saved(tmp_path / "a.jpg"), 64, (4000, 3000)).size == (4000, 3000)
    with pytest.raises(PhotoError, match="turned"):
        read_again(saved(tmp_path / "a.jpg", exif=tags(orientation=6)), 64, (128, 96))


def test_a_raw_photo_gets_a_status_unless_its_jpeg_is_beside_it(tmp_path):
    for name in "a.DNG", "a.JPG", "b.DNG":
        saved(tmp_path / name, format="TIFF")
    assert find_photos([tmp_path]) == [tmp_path / "a.JPG", tmp_path / "b.DNG"]
    assert "save it as JPEG" in refusal(tmp_path / "b.DNG").problem


def test_what_cannot_be_read_says_why(tmp_path):
    whole = saved(tmp_path / "whole.jpg", exif=tags((1, 2))).read_bytes()
    for name, content in {"empty.jpg": b"", "text.heic": b"hello", "cut.jpg": whole[:-200]}.items():
        (tmp_path / name).write_bytes(content)
        assert refusal(tmp_path / name).status == "unreadable"
    assert refusal(tmp_path / "cut.jpg").capture.position == (1, 2)
    assert "missing" in refusal(tmp_path / "gone.jpg").problem


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_200_megapixels_are_read_and_more_are_refused_from_the_header(tmp_path):
    PIL.Image.new("L", (16_320, 12_240), 90).save(tmp_path / "big.jpg")
    photo = read_photo(tmp_path / "big.jpg", 1600)
    assert photo.size == (16_320, 12_240) and photo.image.shape == (1200, 1600, 3)
    small = saved(tmp_path / "huge.png").read_bytes()
    for side in 14_300, 60_000:
        header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
        (tmp_path / "huge.png").write_bytes(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])
        assert refusal(tmp_path / "huge.png").status == "too large"


def test_a_photo_that_the_memory_cannot_hold_is_not_called_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("mansard.engine.io.photos.decoding._reduced", Mock(side_effect=MemoryError))
    assert refusal(saved(tmp_path / "a.png")).status == "too large"


def test_panoramas_are_known_by_tag_or_by_ends_that_join_but_wide_photos_are_not(tmp_path):
    xmp = packet('GPano:ProjectionType="equirectangular"')
    assert read_photo(saved(tmp_path / "tagged.jpg", xmp=xmp), 500).camera.is_panorama
    around = np.tile((128 + 100 * np.sin(np.arange(2000) / 2000 * 6 * np.pi)).astype(np.uint8), (1000, 1))
    assert read_photo(saved(tmp_path / "stripped.jpg", around), 500).camera.is_panorama
    for wide in around[:900, :1800], np.full((1000, 2000), 90, np.uint8):
        assert read_photo(saved(tmp_path / "wide.jpg", wide), 500).image.shape == (250, 500, 3)


def test_folders_are_searched_in_counting_order_and_each_photo_is_taken_once(tmp_path):
    wanted = ["a/b/x.HeIc", "IMG_2.JPG", "img_10.jpeg"]
    for name in [*wanted, "._IMG_2.JPG", ".thumbnails/a.jpg", "notes.txt", "film.mov"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    os.symlink(tmp_path, tmp_path / "a" / "loop")
    assert find_photos([tmp_path, tmp_path / "IMG_2.JPG"]) == [tmp_path / name for name in wanted]
    (tmp_path / "none").mkdir()
    for source, words in ("none", "No photo"), ("absent", "no file or folder"):
        with pytest.raises(InputError, match=words):
            find_photos([tmp_path / source])


def test_a_trailer_in_place_of_the_end_marker_is_no_damage(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (96, 128, 3), np.uint8)
    whole, trailer = saved(tmp_path / "a.jpg", noise, exif=tags((1, 2))).read_bytes(), b"\0\0\1\2MP4\xff\xc7\0\1SEFT"
    (tmp_path / "b.jpg").write_bytes(whole[:-2] + trailer)
    assert np.array_equal(*(read_photo(tmp_path / name, 1000).image for name in ("a.jpg", "b.jpg")))
    (tmp_path / "cut.jpg").write_bytes(whole[:-3000] + trailer)
    assert refusal(tmp_path / "cut.jpg").status == "unreadable"


def test_a_part_of_a_panorama_takes_its_place_on_the_sphere(tmp_path):
    area = {"CroppedAreaLeft": 896, "CroppedAreaTop": 128, "CroppedAreaImageWidth": 256, "FullPanoWidth": 1024}
    xmp = " ".join(f'GPano:{name}Pixels="{value}"' for name, value in area.items())
    xmp += ' GPano:ProjectionType="equirectangular" GPano:PoseHeadingDegrees="30"'
    photo = read_photo(saved(tmp_path / "a.webp", xmp=packet(xmp), lossless=True), 1000)
    assert photo.size == (512, 256) and photo.capture.heading == 30
    assert np.array_equal(np.roll(photo.image, 64, 1)[64:160, :128], UPRIGHT)
