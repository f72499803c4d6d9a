"""Training a whole network on patches."""

import math
from collections.abc import Sequence

import torch
from numpy.random import Generator

from ..detection.detector import Detector
from ..errors import CrackError
from ..networks.devices import Device, running_on
from ..progress import Progress, Step, StopAndKeep
from .batches import batches
from .losses import loss
from .network import Network
from .patches import Patch

STEPS = 60
RATE = 2e-4
FIRST_RATE = 7.0  # times that, for the first layer; far more loses faint cracks
WARMING = 0.1  # the share of the steps over which the rate rises


def _optimiser(network: Network) -> torch.optim.Optimizer:
    # The first layers are blind to colour, which may be all that tells a crack from a pen's line.
    first = [*network.resnet.conv1.parameters(), *network.resnet.bn1.parameters()]
    known = set(first)
    rest = [parameter for parameter in network.parameters() if parameter not in known]
    groups = [{"params": first, "share": FIRST_RATE}, {"params": rest, "share": 1}]
    return torch.optim.AdamW(groups, weight_decay=0, fused=network.device.name != "mps")


def fit(
    start: Detector, patches: Sequence[Patch], rng: Generator, device: Device, progress: Progress
) -> tuple[Detector, int]:
    """`start` after learning from the patches, and the number of steps that it took.

    If `progress` raises StopAndKeep, the network is returned as it stands.
    """
    with running_on(device):
        network, first = Network(start, device), Network(start, device).requires_grad_(False)
    optimiser = _optimiser(network)
    for step, batch in zip(range(1, STEPS + 1), batches(patches, rng), strict=False):
        done = step / STEPS
        rate = RATE * min(done / WARMING, 1) * (1 + math.cos(math.pi * done)) / 2
        for group in optimiser.param_groups:
            group["lr"] = rate * group["share"]
        with running_on(device):
            pixels, labels = (torch.from_numpy(part).to(device.name) for part in batch)
            cost = loss(network(pixels), first(pixels), labels)
            optimiser.zero_grad()
            cost.backward()
            optimiser.step()
        if not math.isfinite(value := cost.item()):
            raise CrackError("Learning failed: the loss grew without limit.")
        try:
            progress(Step(done, "Learning from the outlines", value))
        except StopAndKeep:
            break
    return network.detector(), step
