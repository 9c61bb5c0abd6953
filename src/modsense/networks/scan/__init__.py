"""Mamba's selective scan: one operator, and its forms for each kind of device."""

from modsense.networks.scan.dispatch import selective_scan

__all__ = ["selective_scan"]
