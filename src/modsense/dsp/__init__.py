"""Filters, resampling and spectra."""
