"""Filters, resampling, spectra, symbol clocks and constellations."""
