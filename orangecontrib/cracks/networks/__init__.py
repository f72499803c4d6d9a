"""Pretrained networks: which there are, their weights, and running them."""

import os

# Idle OpenMP threads spin so long that two programs sharing the cores slow each other many times
# over. This has to be set before torch is imported.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
