"""`modsense-field`, the shipped network, and its fixed front end."""
