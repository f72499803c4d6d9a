"""One detector, trained and timed in a process of its own: contenders.py NAME SPLIT.json

Each gives its training time and a function from paths to scores.
"""

import json
import resource
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from torch import nn
from torchvision import transforms

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.recipes import DEFAULT, PAPER
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.detection.training import train
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.networks.catalog import WEIGHTS
from orangecontrib.cracks.networks.weights import fetch

PLAIN_STEPS, PLAIN_TILES = 12, 24
CORESET = 0.005  # anomalib's own 10 % would take a quarter of an hour to pick here
PREPARE = transforms.Compose(
    [
        transforms.Resize((256, 256)),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


def batches(paths, size):
    for start in range(0, len(paths), size):
        yield torch.stack(
            [PREPARE(Image.open(p).convert("RGB")) for p in paths[start : start + size]]
        )


def ours(recipe, sound, cracks):
    start = time.perf_counter()
    labels = [0] * len(sound) + [1] * len(cracks)
    detector = train(sound + cracks, labels, recipe=recipe).new if recipe else builtin_detector()
    return (
        time.perf_counter() - start,
        lambda paths: score(detector, paths, run_options=UNCACHED).values,
    )


def plain(sound, cracks):
    """Gao et al.'s loop as a tutorial would write it. Its total is extrapolated."""
    vgg = timm.create_model("vgg16")
    vgg.load_state_dict(load_file(fetch(WEIGHTS["vgg16.tv_in1k"])))
    blocks = [(nn.Conv2d(512, 512, 3, padding=1), nn.BatchNorm2d(512), nn.ReLU()) for _ in range(2)]
    head = nn.Sequential(*blocks[0], *blocks[1], nn.Conv2d(512, 1, 1))
    network = nn.Sequential(vgg.features[:24].requires_grad_(False), head)
    optimiser, times = torch.optim.Adam(head.parameters(), 1e-4), []

    def scores_of(batch):
        return ((network(batch) ** 2 + 1).sqrt() - 1).mean((1, 2, 3))

    for batch in batches(sound[: 2 * PLAIN_STEPS], 2):
        times.append(time.perf_counter())
        normal, anomalous = scores_of(batch)
        optimiser.zero_grad()
        (normal - torch.log(-torch.expm1(-anomalous))).backward()
        optimiser.step()
    network.eval()
    steps = PAPER.epochs * (len(sound) + len(cracks))  # twice the images, two at a time
    return np.median(np.diff(times)) * steps, partial(by_batches, scores_of)


@torch.no_grad()
def by_batches(scores_of, paths, size=1):
    return torch.cat([scores_of(batch).flatten() for batch in batches(paths, size)]).numpy()


def peer(name, sound, _cracks):
    from anomalib.models.image.padim.torch_model import PadimModel
    from anomalib.models.image.patchcore.torch_model import PatchcoreModel

    torch.manual_seed(0)
    kind, layers = (PadimModel, "123") if name == "padim" else (PatchcoreModel, "23")
    extra = {"n_features": 100} if name == "padim" else {}
    model = kind(backbone="resnet18.tv_in1k", layers=[f"layer{n}" for n in layers], **extra).train()
    start = time.perf_counter()
    with torch.no_grad():
        for batch in batches(sound, 8):
            model(batch)
        model.fit() if name == "padim" else model.subsample_embedding(CORESET)
    model.eval()
    return time.perf_counter() - start, partial(by_batches, lambda batch: model(batch).pred_score)


CONTENDERS = {
    "built-in": partial(ours, None),
    "default": partial(ours, replace(DEFAULT, stand_in=None)),
    "general": partial(ours, replace(DEFAULT, backbone="general")),
    "paper": partial(ours, PAPER),
    "plain": plain,
    "padim": partial(peer, "padim"),
    "patchcore": partial(peer, "patchcore"),
}


def milliseconds(scores_of, paths):
    start = time.perf_counter()
    scores = scores_of(paths)
    return (time.perf_counter() - start) * 1000 / len(paths), scores.tolist()


if __name__ == "__main__":
    name, split = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())
    seconds, scores_of = CONTENDERS[name](split["sound"], split["cracks"])
    paths = split["scored"][: PLAIN_TILES if name == "plain" else None]
    scores_of(paths[:2])
    if name in ("plain", "padim", "patchcore"):  # at the batch size that suits it best
        ways = [partial(scores_of, size=size) for size in (1, 8)]
        scores_of = min(ways, key=lambda way: milliseconds(way, paths[:16])[0])
    each, scores = milliseconds(scores_of, paths)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(json.dumps({"seconds": seconds, "ms": each, "GB": peak, "scores": scores}))
