"""The training loop. Stopped at any moment, it carries on from its last checkpoint."""

import math
import time
from collections import Counter

import torch
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from torch.utils.data import DataLoader

from orangecontrib.cracks.files import replacing

from .examples import Examples, Guide
from .network import Network, losses
from .teacher import teacher_maps, tile_logits
from .tiles import SURFACES, Tiles

STEPS, CHECKPOINT = 9000, 250
RATES = {"resnet": 7e-4, "head": 1.5e-3, "decoder": 3e-3}
NEW_GUIDES = (0.3, 0.65)  # the shares of the run after which the network guides itself


@torch.no_grad()
def _outputs(network, images):
    network.eval()
    for image in images:
        cells, pixels = network(image[None])
        yield cells[0, 0], pixels[0]
    network.train()


def _own_guide(network, examples, teacher):
    """The teacher's maps, sharpened by the pupil, which also gives masks of the real cracks."""
    maps, masks = teacher.maps.copy(), {}
    for tile, (cells, pixels) in enumerate(_outputs(network, examples.images)):
        maps[tile] = 0.3 * maps[tile] + 0.7 * cells.numpy()
        if examples.cracked[tile]:
            masks[tile] = (pixels.sigmoid() * 255).byte().numpy()
    return Guide(teacher.belief, maps, masks)


def _aucs(network, tiles):
    maps = [cells for cells, _ in _outputs(network, map(tiles.__getitem__, range(len(tiles))))]
    scores = tile_logits(torch.stack(maps)).numpy()
    rows = (tiles.surfaces == surface for surface in SURFACES)
    return [round(roc_auc_score(tiles.cracked[r], scores[r]), 4) for r in rows]


def _kept(path, make):
    if not path.exists():
        with replacing(path) as scratch:
            torch.save(make(), scratch)
    return torch.load(path, weights_only=False)  # written by this script


def fit(data, work, seed, steps=STEPS):
    tiles, choosing = Tiles(data, "training"), Tiles(data, "choosing")
    maps = _kept(work / "teacher.pt", lambda: teacher_maps(tiles, seed))
    teacher = Guide(expit(tile_logits(torch.tensor(maps)).numpy()), maps, {})
    examples = Examples(tiles, seed)
    torch.manual_seed(seed)
    network = Network().train()
    groups = [{"params": getattr(network, name).parameters()} for name in RATES]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
    checkpoint, step = work / "checkpoint.pt", 0
    if checkpoint.exists():
        step, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    turns = [round(share * steps / CHECKPOINT) * CHECKPOINT for share in NEW_GUIDES]
    for start, end in zip([0, *turns], [*turns, steps], strict=True):
        if step >= end:
            continue
        guide = work / f"guide-{start}.pt"
        examples.follow(
            _kept(guide, lambda: _own_guide(network, examples, teacher)) if start else teacher
        )
        sums, began = Counter(), time.monotonic()
        for batch in DataLoader(examples, None, sampler=range(step, end), num_workers=1):
            share = min((step + 1) / 150, 1) * (1 + math.cos(math.pi * step / steps)) / 2
            for group, rate in zip(optimiser.param_groups, RATES.values(), strict=True):
                group["lr"] = rate * share
            parts = losses(*network(batch.image), batch)
            optimiser.zero_grad()
            sum(parts.values()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
            sums.update({name: loss.item() / CHECKPOINT for name, loss in parts.items()})
            step += 1
            if step % CHECKPOINT == 0:
                with replacing(checkpoint) as scratch:
                    torch.save((step, network.state_dict(), optimiser.state_dict()), scratch)
                means = ", ".join(f"{name} {loss:.3f}" for name, loss in sums.items())
                print(f"Step {step}, {time.monotonic() - began:.0f} s: {means}", flush=True)
                sums.clear()
        print("AUC on the choosing photographs:", _aucs(network, choosing), flush=True)
    return network.eval()
