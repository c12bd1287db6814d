import numpy as np
from mansard.engine.io.raster.stretch import Stretch


def test_few_raw_counts_on_a_hazy_day_are_stretched_band_by_band():
    counts = np.random.default_rng(0).integers(0, 200, (60, 60, 1)) + np.array([150, 190, 170])
    image = Stretch.of(counts.reshape(-1, 3).astype(np.uint16))(counts.astype(np.uint16))
    assert np.ptp(image, axis=2).max() <= 1 and np.ptp(image) == 255
