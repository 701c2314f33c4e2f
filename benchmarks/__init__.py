"""Benchmarks: `python -m benchmarks`. Each figure is a ratio or a size taken in one run."""
