"""From chunks of samples to isolated, measured signals."""
