"""The built-in detector on images that played no part in making it."""

import csv
import io
import os

import numpy as np
from datasets import SURFACES, Images, is_for_tuning, parser
from PIL import Image

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.mapping import Mapper
from orangecontrib.cracks.detection.metrics import Confusion, LabelledScores
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.execution.jobs import Source
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.imaging.reading import read_image, resize
from orangecontrib.cracks.measuring.jobs import FindingsJob
from orangecontrib.cracks.progress import silent

DETECTOR = builtin_detector()
FOUND_PIXELS = 20


def examined(content):
    findings = FindingsJob(DETECTOR)(Source(content), silent)
    return findings, findings.mask()


def tiles(data):
    agreed = []
    for name in (*SURFACES, "metu"):
        images = Images(data, name)
        paths, cracked = images.paths[images.test], images.truth[images.test] == 1
        scores = {}
        for device in ("cpu-fp32", "cpu"):
            os.environ["ORANGE_CRACKS_DEVICE"] = device
            scores[device] = score(DETECTOR, paths, run_options=UNCACHED).values
        agreed += list(np.equal(*map(DETECTOR.is_cracked, scores.values())))
        labelled = LabelledScores(np.arange(len(paths)), scores["cpu"], cracked, 0)
        confusion = labelled.confusion(DETECTOR.threshold)
        print(
            f"{name}: {cracked.sum()} cracked, {(~cracked).sum()} sound, AUC {labelled.auc:.4f}, "
            f"accuracy {confusion.accuracy:.2%}, found {confusion.recall:.1%}, "
            f"false alarms {confusion.false_alarm_rate:.1%}"
        )
    print(f"fp32 and the fast path agree on {np.mean(agreed):.2%} of {len(agreed)}")


def masks(data):
    counts = {True: [], False: []}
    for path in sorted((data / "deepcrack" / "images").iterdir()):
        true = read_image(next((data / "deepcrack" / "masks").glob(f"{path.stem}.*")))[..., 0] > 127
        confusion = Confusion.of(true.ravel(), examined(path.read_bytes())[1].ravel())
        counts[is_for_tuning(path.stem.partition("-")[0])].append(list(vars(confusion).values()))
    for tuning, rows in counts.items():
        figures = Confusion(*np.sum(rows, 0))
        print(
            f"DeepCrack, {len(rows)} {'validation' if tuning else 'test'} images: F1 "
            f"{figures.f1:.3f}, precision {figures.precision:.3f}, recall {figures.recall:.3f}"
        )


def bitmap(pixels):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "BMP")
    return stream.getvalue()


def photographs(data):
    with (data / "photos" / "tiles.csv").open() as stream:
        labels = list(csv.DictReader(stream))
    cracked = np.array([tile["label"] == "cracked" for tile in labels])
    found = {"full size": {}, "shrunk to 256 px": {}}
    for name in {tile["image"] for tile in labels}:
        path = data / "photos" / name
        found["full size"][name] = mask = examined(path.read_bytes())[1]
        small = examined(bitmap(resize(read_image(path), 256, 256)))[1]
        found["shrunk to 256 px"][name] = resize(small.astype(np.uint8), *mask.shape) > 0
    for way, by_name in found.items():
        pixels = (
            by_name[t["image"]][int(t["top"]) :, int(t["left"]) :][:256, :256].sum() for t in labels
        )
        figures = Confusion.of(cracked, np.fromiter(pixels, int) >= FOUND_PIXELS)
        print(f"{way}: recall {figures.recall:.3f}, precision {figures.precision:.3f}, {figures}")
    mapper, paths = Mapper(DETECTOR), sorted((data / "sound").iterdir())
    maps = [mapper(read_image(path)) for path in paths]
    for way, pool in (("allowing", DETECTOR.pooling), ("not allowing", DETECTOR.pooling.pooled)):
        false = DETECTOR.is_cracked(np.array(list(map(pool, maps)))).sum()
        print(f"sound, {way} for area: {false} of {len(paths)} called cracked")


if __name__ == "__main__":
    parts = {job.__name__: job for job in (tiles, masks, photographs)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = arguments.parse_args()
    for part in options.parts:
        parts[part](options.data)
