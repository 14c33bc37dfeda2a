"""Benchmarks: `python -m tests.benchmarks`. They are not part of the test run."""
