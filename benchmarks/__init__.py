"""Accuracy, speed and memory beside other tools. See docs/benchmarks.md."""
