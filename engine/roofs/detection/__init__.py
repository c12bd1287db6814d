"""Which buildings there are: from the building segmenter, or from the user's footprints."""
