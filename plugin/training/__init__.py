"""Fine-tuning from QGIS: the Train tab, its runs, and the models that they make."""
