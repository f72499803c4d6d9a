"""The parts that only Heatmap Viewer uses."""
