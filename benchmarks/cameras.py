"""What `inspect` finds with its defaults on photographs from other cameras."""

import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from datasets import OUTLINED, other_cameras, outline_of, parser
from line_f1 import count_near, line_counts, line_f1

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.survey.inspection import Photograph, inspect

SETS = ("bridges", "asphalt", "masonry", "drone", "dam", "graffiti", "sound")
NEAR_WIDEST = 8  # pixels


def line_figures(counts):
    return "line F1 {:.3f} (precision {:.3f}, recall {:.3f})".format(*line_f1(counts))


def paths_of(data, name, use):
    if name == "sound":
        return sorted((data / name).iterdir())[use == "test" :: 2]
    return other_cameras(data, name, use)


def figures(detector, paths, outlined):
    counts, real, rows, verdicts = [], [], [], Counter()

    photographs = [Photograph(str(n), str(p)) for n, p in enumerate(paths)]
    for photo in inspect(detector, photographs, run_options=UNCACHED).assessed.values():
        true = outline_of(paths[int(photo.photograph.name)]) if outlined else None
        if true is None or true.any():
            verdicts[photo.verdict] += 1
        rows.append(len(photo.cracks))
        if outlined:
            counts.append(line_counts(photo.findings.mask(), true))
            if photo.widest:
                real.append(count_near([photo.widest.crack.widest_point[::-1]], true, NEAR_WIDEST))

    parts = [f"{len(paths)} images", str(dict(verdicts)), f"median rows {np.median(rows):g}"]
    if outlined:
        parts += [line_figures(counts), f"widest is real in {sum(real)} of {len(real)}"]
    return "; ".join(parts)


def crackpot_figures(python, paths):
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("crackpot_masks.py")
        seconds = float(subprocess.check_output([python, script, folder, *paths]).split()[-1])
        masks = (np.load(f"{folder}/{number}.npz")["arr_0"] for number in range(len(paths)))
        counts = list(map(line_counts, masks, map(outline_of, paths)))
    return f"{line_figures(counts)}; {seconds:.2f} s an image"


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--sets", nargs="+", default=SETS, choices=SETS)
    arguments.add_argument("--use", default="test", choices=("test", "validation"))
    arguments.add_argument("--crackpot-python", help="one that has crackpot[tensorflow]")
    options = arguments.parse_args()
    for name in options.sets:
        paths = paths_of(options.data, name, options.use)
        print(f"{name}:", figures(builtin_detector(), paths, name in OUTLINED), flush=True)
        if options.crackpot_python and name in OUTLINED:
            print("  Crackpot:", crackpot_figures(options.crackpot_python, paths), flush=True)
