"""Training and scoring the building segmenter."""
