"""Times and peak memory, beside plain PyTorch where there is a counterpart. Use an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import timm
import torch
from datasets import Images, parser
from PIL import Image
from safetensors.torch import load_file
from torchvision import transforms

from orangecontrib.cracks.detection.model_file import load_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.embedding import embed, embedder_for
from orangecontrib.cracks.exploration.neighbours import unit_rows
from orangecontrib.cracks.networks.catalog import WEIGHTS
from orangecontrib.cracks.networks.weights import fetch

TILES = 160


def timed(job):
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def command(*words):
    """Seconds, and the peak of resident memory in GB (as Linux reports it)."""
    code = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
    line = [sys.executable, "-c", code + "import orangecontrib.cracks.__main__", *map(str, words)]
    output, seconds = timed(lambda: subprocess.check_output(line, text=True))
    return f"{seconds:.1f} s, {int(output.split('VmHWM:')[1].split()[0]) * 1024 / 1e9:.2f} GB"


def detection(images, scratch):
    for label, count, name in ((0, 340, "uncracked"), (1, 22, "cracked")):
        (scratch / "tiles" / name).mkdir(parents=True)
        for path in np.random.default_rng(0).permutation(images.paths[images.truth == label])[
            :count
        ]:
            (scratch / "tiles" / name / Path(path).name).symlink_to(Path(path).absolute())
    model = scratch / "a.fcdd"
    print("--help:", command("--help"))
    print("train, 362 tiles:", command("train", scratch / "tiles", "-o", model))
    for state in ("cold", "cached"):
        print(
            f"detect, 362 tiles, {state}:",
            command("detect", scratch / "tiles", "-o", scratch / "out", "--model", model),
        )
    detector, paths = load_detector(model), images.paths[:TILES]
    for device in ("cpu", "cpu-fp32"):
        os.environ["ORANGE_CRACKS_DEVICE"] = device
        score(detector, paths[:4], use_cache=False)
        seconds = timed(lambda: score(detector, paths, use_cache=False))[1]
        print(f"score on {device}: {seconds / TILES * 1000:.1f} ms a tile")
    del os.environ["ORANGE_CRACKS_DEVICE"]


@torch.no_grad()
def plain_loop(network, paths, batch):
    config = network.pretrained_cfg
    steps = [transforms.Resize(config["input_size"][1:]), transforms.ToTensor()]
    prepare = transforms.Compose([*steps, transforms.Normalize(config["mean"], config["std"])])
    vectors = []
    for start in range(0, len(paths), batch):
        pixels = torch.stack(
            [prepare(Image.open(path).convert("RGB")) for path in paths[start : start + batch]]
        )
        vectors.append(network.forward_head(network.forward_features(pixels), pre_logits=True))
    return torch.cat(vectors).numpy()


def embedding(images, _scratch):
    for name, count in (("inception-v3", TILES), ("vgg16", TILES // 5)):
        embedder, paths = embedder_for(name), images.paths[:count]
        network = timm.create_model(embedder.backbone.weights).eval()
        network.load_state_dict(load_file(fetch(WEIGHTS[embedder.backbone.weights])))
        embed(embedder, paths[:4], use_cache=False)
        plain_loop(network, paths[:4], 1)
        found, ours = timed(lambda: embed(embedder, paths))
        print(f"{name}: {ours / count * 1000:.1f} ms a tile")
        for batch in (1, 32):
            expected, theirs = timed(lambda: plain_loop(network, paths, batch))
            print(f"  plain, batch {batch}: {theirs / count * 1000:.1f} ms, {theirs / ours:.2f}×")
        cosines = (unit_rows(found.vectors) * unit_rows(expected)).sum(1)
        print(f"  least cosine to fp32: {cosines.min():.4f}")
        many = np.tile(paths, 2000 // count)
        print(f"  cached: {len(many) / timed(lambda: embed(embedder, many))[1]:.0f} a second")


def clustering(_images, _scratch):
    rng = np.random.default_rng(0)
    vectors = rng.random((56_000, 2048))
    vectors += rng.random((40, 2048))[rng.integers(40, size=len(vectors))]
    for count in (4000, 14_000, 56_000):
        tracemalloc.start()
        seconds = timed(lambda: ward(vectors[:count]).cut(Cut()))[1]
        print(f"Ward, {count}: {seconds:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB")
        tracemalloc.stop()


def main():
    parts = {job.__name__: job for job in (detection, embedding, clustering)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORANGE_CRACKS_CACHE"] = scratch
        for part in options.parts:
            parts[part](Images(options.data, "deck"), Path(scratch))


if __name__ == "__main__":
    main()
