"""Accuracy and speed on the evaluation data. docs/benchmarks.md has the measures and the results."""
