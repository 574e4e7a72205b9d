"""Comparisons of measures with thresholds, as tests for the search."""
