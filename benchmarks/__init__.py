"""Measurements behind the figures in the docs. docs/performance.md says how to run them."""
