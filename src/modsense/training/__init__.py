"""Fitting, calibrating and exporting networks."""
