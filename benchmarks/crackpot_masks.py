"""Crackpot's masks, in its own environment: crackpot_masks.py FOLDER IMAGE..."""

import sys
import time
from pathlib import Path

import numpy as np
from crackpot.backend.edgedetection import EdgeDetection

folder, *paths = sys.argv[1:]
detector = EdgeDetection()
detector.detect_edges(paths[0])
seconds = 0.0
for number, path in enumerate(paths):
    start = time.perf_counter()
    mask = detector.detect_edges(path) > 0.5
    seconds += time.perf_counter() - start
    np.savez_compressed(Path(folder) / f"{number}.npz", mask)
print(seconds / len(paths))
