"""Times and peak memory, beside plain PyTorch where there is a counterpart. Use an idle machine."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import timm
import torch
from datasets import Images, parser, timed
from PIL import Image
from safetensors.torch import load_file
from torchvision import transforms

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.scoring import score
from orangecontrib.cracks.execution.runner import UNCACHED
from orangecontrib.cracks.exploration.clustering import Cut, ward
from orangecontrib.cracks.exploration.embedding import embed, embedder_for
from orangecontrib.cracks.exploration.neighbours import unit_rows
from orangecontrib.cracks.networks.catalog import WEIGHTS
from orangecontrib.cracks.networks.weights import fetch
from orangecontrib.cracks.survey.assessment import Photograph
from orangecontrib.cracks.survey.inspection import inspect

TILES = 160


def command(*words):
    """Seconds, and the peak of resident memory in GB (as Linux reports it)."""
    code = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
    line = [sys.executable, "-c", code + "import orangecontrib.cracks.__main__", *map(str, words)]
    output, seconds = timed(lambda: subprocess.check_output(line, text=True))
    return f"{seconds:.1f} s, {int(output.split('VmHWM:')[1].split()[0]) * 1024 / 1e9:.2f} GB"


def linked(folder, paths):
    folder.mkdir(parents=True)
    for number, path in enumerate(paths):
        (folder / f"{number}{Path(path).suffix}").symlink_to(Path(path).absolute())
    return folder


def copies(folder, paths, count):
    """Files that differ only after the picture's end, so that no cache can tell they are alike."""
    folder.mkdir()
    for number in range(count):
        content = Path(paths[number % len(paths)]).read_bytes()
        (folder / f"{number}.jpg").write_bytes(content + str((folder.name, number)).encode())
    return folder


def commands(data, scratch):
    images, out = Images(data, "deck"), ("-o", scratch / "out")
    for label, count, name in ((0, 340, "uncracked"), (1, 22, "cracked")):
        linked(scratch / "tiles" / name, images.paths[images.truth == label][::5][:count])
    print("--help:", command("--help"))
    print("train, 362 tiles:", command("train", scratch / "tiles", "-o", scratch / "a.fcdd"))
    paths = np.random.default_rng(0).permutation(images.paths)
    for count in (20, 2000, 20_000):
        folder = copies(scratch / f"{count}", paths, count)
        for words in (("detect", *out), ("embed", "-o", scratch / "a.npz"), ("inspect", *out)):
            os.environ["ORANGE_CRACKS_CACHE"] = str(scratch / f"cache-{words[0]}")
            times = [command(words[0], folder, *words[1:]) for _ in ("cold", "cached")]
            print(f"{words[0]}, {count} tiles: {times[0]}; cached {times[1]}", flush=True)
    for device in ("cpu", "cpu-fp32"):
        os.environ["ORANGE_CRACKS_DEVICE"] = device
        score(builtin_detector(), paths[:4], run_options=UNCACHED)
        seconds = timed(lambda: score(builtin_detector(), paths[:400], run_options=UNCACHED))[1]
        print(f"score() on {device}: {seconds / 0.4:.1f} ms a tile")
    del os.environ["ORANGE_CRACKS_DEVICE"]


def photographs(data, scratch):
    paths, out = sorted((data / "photos").glob("*.jpg")), ("-o", scratch / "out", "--no-cache")
    for path in paths:
        folder = linked(scratch / path.stem, [path])
        print(f"inspect, {path.name}, {Image.open(path).size}:", command("inspect", folder, *out))
    for device in ("cpu-fp32", "cpu"):
        os.environ["ORANGE_CRACKS_DEVICE"] = device
        photos = [Photograph(path.name, str(path)) for path in paths]
        inspect(
            builtin_detector(),
            [Photograph("", str(min(data.glob("metu/cracked/*"))))],
            run_options=UNCACHED,
        )
        times = [
            timed(lambda: inspect(builtin_detector(), [p], run_options=UNCACHED))[1] for p in photos
        ]
        print(f"inspect() on {device}:", *(f"{seconds:.1f} s" for seconds in times))
    del os.environ["ORANGE_CRACKS_DEVICE"]
    mosaic = Image.new("RGB", (16_000, 10_000))
    for number, corner in enumerate(product(range(0, 16_000, 4608), range(0, 10_000, 3328))):
        mosaic.paste(Image.open(paths[number % len(paths)]), corner)
    (scratch / "mosaic").mkdir()
    mosaic.save(scratch / "mosaic" / "a.jpg", quality=92)
    print("inspect, 160 megapixels:", command("inspect", scratch / "mosaic", *out))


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


def embedding(data, _scratch):
    images = Images(data, "deck")
    for name, count in (("inception-v3", TILES), ("vgg16", TILES // 5)):
        embedder, paths = embedder_for(name), images.paths[:count]
        network = timm.create_model(embedder.backbone.weights).eval()
        network.load_state_dict(load_file(fetch(WEIGHTS[embedder.backbone.weights])))
        embed(embedder, paths[:4], run_options=UNCACHED)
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


def clustering(_data, _scratch):
    rng = np.random.default_rng(0)
    vectors = rng.random((56_000, 2048))
    vectors += rng.random((40, 2048))[rng.integers(40, size=len(vectors))]
    for count in (4000, 14_000, 56_000):
        tracemalloc.start()
        seconds = timed(lambda: ward(vectors[:count]).cut(Cut()))[1]
        print(f"Ward, {count}: {seconds:.1f} s, {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB")
        tracemalloc.stop()


def main():
    parts = {job.__name__: job for job in (commands, photographs, embedding, clustering)}
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ORANGE_CRACKS_CACHE"] = scratch
        for part in options.parts:
            parts[part](options.data, Path(scratch))


if __name__ == "__main__":
    main()
