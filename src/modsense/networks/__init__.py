"""The torch architectures and the scan kernels."""

from modsense.networks.registry import NETWORKS, create_network
from modsense.networks.scan import selective_scan

__all__ = ["NETWORKS", "create_network", "selective_scan"]
