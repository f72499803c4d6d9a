"""From a survey to its mosaics."""
