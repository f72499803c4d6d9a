"""FCDD's objective, taken on whole images as in the paper, or cell by cell on drawn masks."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn.functional import max_pool2d

FLOOR = 1e-9
LEAST_COVER = 0.02  # of a cell: a hairline that crosses about a third of it
REAL_WEIGHT = 1.5


@dataclass(frozen=True)
class Batch:
    """What a loss sees. `heat` and `cover` are (example, row, column); the rest one per example."""

    heat: torch.Tensor
    scores: torch.Tensor
    cover: torch.Tensor  # the share of each cell that a drawn anomaly covers
    drawn: torch.Tensor
    real: torch.Tensor  # labelled cracked, with no mask


def anomalous_cost(heat: torch.Tensor) -> torch.Tensor:
    return -torch.log(-torch.expm1(-(heat + FLOOR)))


def fcdd_loss(batch: Batch) -> torch.Tensor:
    """The paper's equation 1: each image by its own label, whatever shares its batch."""
    anomalous = batch.drawn | batch.real
    return torch.where(anomalous, anomalous_cost(batch.scores), batch.scores).mean()


def _mean(values: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    return (values * chosen).sum() / chosen.sum().clamp_min(1)


def mask_loss(batch: Batch) -> torch.Tensor:
    """Cells on a drawn crack are anomalous, those away from it normal, those beside it free."""
    near = max_pool2d(batch.cover, 3, stride=1, padding=1) > 0
    sound = ~(batch.drawn | batch.real)
    return (
        _mean(anomalous_cost(batch.heat), batch.cover >= LEAST_COVER)
        + _mean(batch.heat, ~near & batch.drawn[:, None, None])
        + _mean(batch.heat.mean((1, 2)), sound)
        + _mean(anomalous_cost(batch.scores), batch.real) * REAL_WEIGHT
    )


LOSSES: dict[str, Callable[[Batch], torch.Tensor]] = {"fcdd": fcdd_loss, "masks": mask_loss}
