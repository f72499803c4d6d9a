"""The training loop. If it is stopped, a new run carries on from the last checkpoint."""

import time
from collections import Counter

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from benchmarks.datasets import UNCRACKED, other_cameras
from orangecontrib.cracks.files import replacing
from orangecontrib.cracks.imaging.reading import read_image

from .examples import Examples
from .guides import guide_of, outlined_sets, outputs
from .losses import losses, tile_logits
from .network import Network
from .tiles import PHOTOGRAPHS, SURFACES, Tiles

STEPS, CHECKPOINT = 17000, 250
RATES = {"resnet": 2.5e-4, "head": 6e-4, "decoder": 3e-3}
WARMING, COOLING = 200, 0.55  # the rate rises for 200 steps and falls over the last 55 %
NEW_GUIDES = (3000, 9000)  # the steps at which the network being trained makes a new guide


def _aucs(network, tiles):
    """The network's AUC on these tiles, for each of SURFACES."""
    maps = np.stack([outputs(network, tiles[number])[0] for number in range(len(tiles))])
    scores = tile_logits(torch.tensor(maps)).numpy()
    rows = (tiles.surfaces == surface for surface in SURFACES)
    return [round(roc_auc_score(tiles.cracked[r], scores[r]), 4) for r in rows]


def _kept(path, make):
    """The value cached at `path`, which is first made and saved if the file is missing."""
    if not path.exists():
        with replacing(path) as scratch:
            torch.save(make(), scratch, pickle_protocol=5)
    return torch.load(path, weights_only=False)  # written by this script


def _uncracked(data, name):
    paths = other_cameras(data, name, "training")
    return [read_image(path) for path in paths if path.stem not in PHOTOGRAPHS["cracked"]]


def _values(network):
    return [value for value in network.state_dict().values() if value.is_floating_point()]


def fit(data, work, seed, steps=STEPS):
    """Train the network, and return the running average of its weights, which is steadier.

    `data` is the folder of data sets. `work` holds the checkpoint and the cached guides.
    """
    torch.manual_seed(seed)
    network, average = Network().train(), Network()
    uncracked = {name: _uncracked(data, name) for name in UNCRACKED}
    outlined = _kept(work / "outlined.pt", lambda: outlined_sets(network, data))
    examples = Examples(Tiles(data, "training"), outlined, uncracked, seed)
    first = _kept(work / "guide-0.pt", lambda: guide_of(network, examples))
    groups = [{"params": getattr(network, name).parameters()} for name in RATES]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    kept, checkpoint, step = (network, average, optimiser), work / "checkpoint.pt", 0
    if checkpoint.exists():
        step, *states = torch.load(checkpoint)
        for part, state in zip(kept, states, strict=True):
            part.load_state_dict(state)
    blend = get_ema_multi_avg_fn(0.997)
    for start, end in zip([0, *NEW_GUIDES], [*NEW_GUIDES, steps], strict=True):
        if step >= end:
            continue
        examples.follow(
            _kept(work / f"guide-{start}.pt", lambda: guide_of(average, examples, first))
        )
        sums, began = Counter(), time.monotonic()
        for batch in DataLoader(
            examples, None, sampler=range(step, end), num_workers=1, prefetch_factor=16
        ):
            share = min((step + 1) / WARMING, 1, (1 - step / steps) / COOLING)
            for group, rate in zip(optimiser.param_groups, RATES.values(), strict=True):
                group["lr"] = rate * share
            parts = losses(*network(batch.image), batch)
            optimiser.zero_grad()
            sum(parts.values()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
            blend(_values(average), _values(network), step)
            sums.update({name: loss.item() / CHECKPOINT for name, loss in parts.items()})
            step += 1
            if step % CHECKPOINT == 0:
                with replacing(checkpoint) as scratch:
                    torch.save((step, *(part.state_dict() for part in kept)), scratch)
                means = ", ".join(f"{name} {loss:.3f}" for name, loss in sums.items())
                print(f"Step {step}, {time.monotonic() - began:.0f} s: {means}", flush=True)
                sums.clear()
        print("AUC on the validation tiles:", _aucs(average, Tiles(data, "validation")), flush=True)
    return average.eval()
