"""Part one: training an FCDD detector, choosing its threshold, scores and heatmaps."""
