"""Exploring a set of images: embeddings, clusters and their profiles, and the label audit.

`vectors` arrays are (image, feature), and a *row* is an image's index in one. A `truth` array holds
1 for cracked, 0 for uncracked ("sound") and NaN for unlabelled.
"""
