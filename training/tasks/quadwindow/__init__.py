"""The training task of the window network: batches, targets and losses."""
