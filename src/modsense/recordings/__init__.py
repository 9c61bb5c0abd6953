"""Files and live sources as chunks of complex samples."""
