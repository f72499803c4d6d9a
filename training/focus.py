"""Train the head of crack-focused-general: python -m training.focus DATA"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.datasets import SURFACES, Images, parser
from orangecontrib.cracks import exploration
from orangecontrib.cracks.detection.model_file import save_detector
from orangecontrib.cracks.detection.recipes import DEFAULT
from orangecontrib.cracks.detection.training import train

RECIPE = replace(
    DEFAULT,
    name="focus",
    backbone="general",
    most_tiles=2000,
    examples=4000,
    crack_copies=1,
    secondary_gain=1,
)


def main():
    data = parser(__doc__).parse_args().data
    sets = [Images(data, surface) for surface in SURFACES]
    paths, truth, photographs = (
        np.concatenate([getattr(images, column)[images.tuning] for images in sets])
        for column in ("paths", "truth", "photographs")
    )
    detector = train(paths, truth, photographs.tolist(), RECIPE).detector
    save_detector(detector, Path(exploration.__file__).with_name("focus.fcdd"))
    print("Photographs:", *sorted(set(photographs)))
    print(detector.training, detector.threshold)


if __name__ == "__main__":
    main()
