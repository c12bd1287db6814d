"""Seeded pictures of made-up neighbourhoods with exact labels, for the demo, tests and benchmarks."""
