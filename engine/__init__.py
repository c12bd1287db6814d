"""Everything that needs PyTorch. Runs in its own process and never imports qgis."""
