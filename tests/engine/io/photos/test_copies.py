import numpy as np
from mansard.engine.io.photos.copies import fingerprint, look_alike, originals, save_rectified
from mansard.engine.io.photos.reading import read_photo
from street import HERE, beside, facade, tags


def test_a_shrunken_copy_without_tags_is_known_but_a_twin_house_or_a_second_shot_is_not(tmp_path):
    house = facade(size=(600, 450))[0]
    house.resize((320, 240)).save(tmp_path / "0.jpg", quality=50)
    house.save(tmp_path / "1.jpg", exif=tags(HERE))
    house.save(tmp_path / "2.png", exif=tags(HERE))
    house.save(tmp_path / "3.jpg", exif=tags(beside(8, 0)))
    house.crop((24, 0, 600, 432)).save(tmp_path / "4.jpg")
    photos = [read_photo(path, 1600) for path in sorted(tmp_path.iterdir())]
    prints = [fingerprint(photo.image, photo.capture) for photo in photos]
    assert originals([*prints, None]) == [1, None, 1, None, None, None] and originals([None]) == [None]
    assert look_alike(prints[1], prints[3]) and not look_alike(prints[1], prints[4])


def test_a_rectified_view_is_known_in_any_format_and_shape(tmp_path):
    for name, shape in ("a.jpg", (500, 1000, 3)), ("b.png", (40, 30, 3)):
        save_rectified(np.zeros(shape, np.uint8), tmp_path / name)
        assert read_photo(tmp_path / name, 100).is_rectified
