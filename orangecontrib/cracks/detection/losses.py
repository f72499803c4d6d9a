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
    """What a loss sees. Each field has one entry an example."""

    maps: torch.Tensor  # (example, map, row, column); the maps add up to the heat
    scores: torch.Tensor  # pooled from the first map
    cover: torch.Tensor  # the share of each cell that a drawn anomaly covers
    drawn: torch.Tensor
    real: torch.Tensor  # labelled cracked, with no mask


def anomalous_cost(heat: torch.Tensor) -> torch.Tensor:
    return -torch.log(-torch.expm1(-(heat + FLOOR)))


def fcdd_loss(batch: Batch) -> torch.Tensor:
    """Gao et al.'s equation 1: each image by its own label, whatever shares its batch."""
    anomalous = batch.drawn | batch.real
    return torch.where(anomalous, anomalous_cost(batch.scores), batch.scores).mean()


def mean_of(values: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    return (values * chosen).sum() / chosen.sum().clamp_min(1)


def _cell_loss(heat: torch.Tensor, marked: torch.Tensor, batch: Batch, unit: float) -> torch.Tensor:
    """Marked cells are anomalous, those away from them normal, and those beside them free."""
    near = max_pool2d(marked.float(), 3, stride=1, padding=1) > 0
    return (
        mean_of(anomalous_cost(heat / unit), marked)
        + mean_of(heat, ~near & batch.drawn[:, None, None])
        + mean_of(heat.mean((1, 2)), ~(batch.drawn | batch.real))
    )


def mask_loss(batch: Batch) -> torch.Tensor:
    loss = _cell_loss(batch.maps[:, 0], batch.cover >= LEAST_COVER, batch, 1)
    if batch.maps.shape[1] > 1:  # or a hairline would score as high as a gaping crack
        loss = loss + _cell_loss(batch.maps[:, 1], batch.cover >= WIDE_COVER, batch, WIDE_HEAT)
    return loss + mean_of(anomalous_cost(batch.scores), batch.real) * REAL_WEIGHT


LOSSES: dict[str, Callable[[Batch], torch.Tensor]] = {"fcdd": fcdd_loss, "masks": mask_loss}
