"""Finding where photographs overlap, and laying them out on one plane. All is in pixels."""
