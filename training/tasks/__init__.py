"""One training task for each network: its batches, targets and losses."""
