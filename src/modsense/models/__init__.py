"""Model files, inference and the decision."""
