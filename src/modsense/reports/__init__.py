"""Signals as tables, files and pictures."""
