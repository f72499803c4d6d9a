"""Our detectors, Gao et al.'s plain loop and anomalib on the same images. Use an idle machine."""

import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
from datasets import SURFACES, Images, parser
from matplotlib.figure import Figure

from orangecontrib.cracks.detection.metrics import LabelledScores
from orangecontrib.cracks.detection.thresholds import Rule, choose_threshold
from orangecontrib.cracks.imaging.splits import balanced_sample

HERE = Path(__file__).parent
USES = tomllib.loads((HERE.parent / "training" / "builtin" / "photographs.toml").read_text())
# Title, contender and real cracks. The slow paper recipe runs on the last surface only.
ROWS = (
    ("Built-in detector", "built-in", 0),
    ("Default", "default", 0),
    ("Default, 22 cracks", "default", 22),
    ("Default on `general`", "general", 0),
    ("PaDiM", "padim", 0),
    ("PatchCore", "patchcore", 0),
    ("Gao et al., plain PyTorch", "plain", 22),
    ("Our `paper` recipe, 22 cracks", "paper", 22),
)
SOUND, CALIBRATION, TEST = 340, 160, 440


def split_of(images):
    """By the built-in network's own lists, so that no contender has seen a test photograph."""

    def truth(use):
        return np.where(np.isin(images.photographs, USES[use].split()), images.truth, np.nan)

    rng = np.random.default_rng(0)
    sound, cracks = (
        rng.permutation(np.flatnonzero(truth("training") == value)) for value in (0, 1)
    )
    calibration = balanced_sample(truth("validation"), CALIBRATION)
    return sound[:SOUND], cracks, calibration, balanced_sample(truth("test"), TEST)


def run(python, name, images, cracks):
    sound, cracked, calibration, test = split_of(images)
    rows = {"sound": sound, "cracks": cracked[:cracks], "scored": np.r_[calibration, test]}
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump({key: images.paths[some].tolist() for key, some in rows.items()}, file)
        file.flush()
        output = subprocess.check_output([python, HERE / "contenders.py", name, file.name])
    result = json.loads(output.splitlines()[-1])
    scores, truth = np.array(result.pop("scores")), images.truth == 1
    if name != "plain":
        threshold = choose_threshold(scores[: len(calibration)], truth[calibration], Rule())
        labelled = LabelledScores(test, scores[len(calibration) :], truth[test], 0)
        result |= labelled.figures(threshold)
    return result


def plot(results, target):
    figure = Figure((7.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for title, runs in results.items():
        speed, last = np.mean([r["ms"] for r in runs.values()]), runs[SURFACES[-1]]
        ours = not title.startswith(("PaDiM", "Patch", "Gao et al."))
        colour = "#0072B2" if ours else "#D55E00"
        if "AUC" not in last:
            axes.axvline(speed, color=colour, linestyle=":")
            axes.text(speed * 0.95, 0.52, title, rotation=90, ha="right")
        elif not title.startswith("Default") or "general" in title:
            axes.scatter(speed, last["AUC"], color=colour)
            axes.annotate(
                title.replace("`", ""), (speed, last["AUC"]), (6, 4), textcoords="offset points"
            )
    axes.set(xscale="log", ylim=(0.5, 1), xlabel="Milliseconds a tile", ylabel="AUC on pavements")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xticks([5, 10, 20, 50, 100, 200])
    figure.savefig(target, dpi=110)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--peer-python", default=sys.executable, help="one that has anomalib")
    arguments.add_argument("--plot", default=HERE.parent / "doc" / "comparison.png")
    options, results = arguments.parse_args(), {title: {} for title, _, _ in ROWS}
    for surface in SURFACES:
        images = Images(options.data, surface)
        for title, name, cracks in ROWS:
            if name != "paper" or surface == SURFACES[-1]:
                python = options.peer_python if name in ("padim", "patchcore") else sys.executable
                results[title][surface] = run(python, name, images, cracks)
                print(surface, title, results[title][surface], file=sys.stderr, flush=True)
    print(
        "| Detector | AUC | Accuracy, % | Training, s | A tile, ms | Memory, GB |\n"
        + "|---" * 6
        + "|"
    )
    for title, runs in results.items():
        cells = [
            " / ".join(
                format(runs[s][key] * scale, form) if key in runs.get(s, {}) else "–"
                for s in SURFACES
            )
            for key, scale, form in (("AUC", 1, ".3f"), ("Accuracy", 100, ".0f"))
        ]
        for key, form in (("seconds", ".0f"), ("ms", ".1f"), ("GB", ".1f")):
            cells.append(format(np.mean([r[key] for r in runs.values()]), form))
        print("|", " | ".join([title, *cells]), "|")
    plot(results, options.plot)


if __name__ == "__main__":
    main()
