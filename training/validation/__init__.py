"""Metrics, validation sets, and the verdict on a fine-tuned model."""
