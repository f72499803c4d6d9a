"""Pretrained networks: which there are, their weights, running them, and cached results."""
