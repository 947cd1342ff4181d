"""Scoring predictions against labels: metrics, intervals, calibration and error analysis."""
