"""Training and scoring the building finder."""
