"""Crack detection by FCDD: training a detector, choosing its threshold, scores and heatmaps.

A detector turns an image into a map of *heat*, its anomaly score for each *cell*: a square of the
backbone's stride in pixels. Maps are indexed (row, column). Pooling a map gives the image's
*score*. A `truth` array holds 1 for cracked, 0 for uncracked ("sound") and NaN for unlabelled.
"""
