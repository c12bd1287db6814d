"""Training and scoring the reader (CornerFormer)."""
