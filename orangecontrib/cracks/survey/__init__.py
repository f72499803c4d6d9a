"""From photographs to measured cracks: masks, geometry, width bands and the report."""
