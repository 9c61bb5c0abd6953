"""The torch architectures and the scan kernels."""

from modsense.networks.registry import NETWORKS, create_network

__all__ = ["NETWORKS", "create_network"]
