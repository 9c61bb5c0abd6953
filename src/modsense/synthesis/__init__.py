"""Modulators, channels, faults and scenes."""
