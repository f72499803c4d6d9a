"""FCDD's objective, taken on whole images as Gao et al. do, or cell by cell on drawn masks."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch.nn.functional import max_pool2d

FLOOR = 1e-9
LEAST_COVER = 0.02  # of a cell: a hairline that crosses about a third of it
WIDE_COVER, WIDE_HEAT = 0.2, 3.0
REAL_WEIGHT = 1.5


@dataclass(frozen=True)
class Batch:
    """The input of a loss function. The first axis of every field is the example."""

    maps: torch.Tensor  # (example, map, row, column); the maps add up to the heat
    scores: torch.Tensor  # pooled from the first map
    cover: torch.Tensor  # the share of each cell that a drawn anomaly covers
    drawn: torch.Tensor  # true if the example has a drawn anomaly
    real: torch.Tensor  # true if it is labelled cracked; it then has no mask


def anomalous_cost(heat: torch.Tensor) -> torch.Tensor:
    """FCDD's loss for an anomaly, −log(1 − exp(−heat)), which falls as the heat rises."""
    return -torch.log(-torch.expm1(-(heat + FLOOR)))


def fcdd_loss(batch: Batch) -> torch.Tensor:
    """Gao et al.'s equation 1: the mean over images of a loss on each one's own score and label."""
    anomalous = batch.drawn | batch.real
    return torch.where(anomalous, anomalous_cost(batch.scores), batch.scores).mean()


def mean_of(values: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    """The mean of `values` where `chosen` is true, or 0 if it is true nowhere."""
    return (values * chosen).sum() / chosen.sum().clamp_min(1)


def _cell_loss(heat: torch.Tensor, marked: torch.Tensor, batch: Batch, unit: float) -> torch.Tensor:
    """FCDD's loss by cell: marked cells are anomalous, their neighbours ignored, others normal."""
    near = max_pool2d(marked.float(), 3, stride=1, padding=1) > 0
    return (
        mean_of(anomalous_cost(heat / unit), marked)
        + mean_of(heat, ~near & batch.drawn[:, None, None])
        + mean_of(heat.mean((1, 2)), ~(batch.drawn | batch.real))
    )


def mask_loss(batch: Batch) -> torch.Tensor:
    """The default recipe's loss: by cell where the mask is known, by score for real cracks."""
    loss = _cell_loss(batch.maps[:, 0], batch.cover >= LEAST_COVER, batch, 1)
    if batch.maps.shape[1] > 1:  # the second map makes wide cracks score above hairlines
        loss = loss + _cell_loss(batch.maps[:, 1], batch.cover >= WIDE_COVER, batch, WIDE_HEAT)
    return loss + mean_of(anomalous_cost(batch.scores), batch.real) * REAL_WEIGHT


LOSSES: dict[str, Callable[[Batch], torch.Tensor]] = {"fcdd": fcdd_loss, "masks": mask_loss}
