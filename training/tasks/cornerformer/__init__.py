"""Training and scoring the roof predictor (CornerFormer)."""
