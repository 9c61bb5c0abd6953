"""The torch architectures and the scan kernels."""
