"""The public images that the benchmarks read, and which of them may be reported on."""

import argparse
import hashlib
import time
from pathlib import Path

import numpy as np

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.imaging.folders import find_images, source_photographs

SURFACES = ("deck", "wall", "pavement")


def parser(description):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="the folder that holds sdnet2018/ and metu/")
    return arguments


def is_for_tuning(photograph):
    """A third of the photographs chose our recipe's settings, so report on the others."""
    return hashlib.sha256(photograph.encode()).digest()[0] % 3 == 0


class Images:
    def __init__(self, data, name):
        folder = find_images(data / name if name == "metu" else data / "sdnet2018" / name)
        self.paths = np.array(folder.paths)
        self.truth = folder.truth()
        self.photographs = np.array(source_photographs(folder.names))
        # METU does not say which photograph a tile is from, so its tiles stand alone.
        self.tuning = np.array(
            [is_for_tuning(p or n) for p, n in zip(self.photographs, folder.names, strict=True)]
        )
        seen = np.isin(self.photographs, list(builtin_detector().photographs))
        self.reporting = ~self.tuning if name == "metu" else ~seen  # for the built-in network


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start
