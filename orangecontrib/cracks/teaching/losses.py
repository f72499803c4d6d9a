"""The loss of teaching: give what the first network gave, except where the outlines correct it.

Training on a few outlines alone would erase much of what thousands of images have taught.
"""

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, softplus

from ..detection.losses import mean_of
from ..measuring.heat import CELL
from .lessons import UNCRACKED
from .network import Output
from .patches import CENTRE

LEAST_ON_CRACK = 4.0  # the logit asked of a cell that a crack crosses
MOST_OFF_CRACK = -1.0  # of one away from all cracks; a lower one costs faint cracks elsewhere
LEAST_CROSSING = 4  # pixels of centre line in a cell
LEAST_ON_LINE = 2.0  # the logit asked of some pixel near each point of a centre line
BLOCK = 2  # pixels; outlines are loose, so any pixel of 3 by 3 such blocks may answer for a point
TEMPERATURE = 2.0  # logits are divided by it, so that sure answers are kept too
CRACK_WEIGHT, PIXEL_WEIGHT, LINE_WEIGHT = 2.0, 20.0, 0.5


def _divergence(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Kullback and Leibler's, for each element. It is zero where the two agree."""
    logits, targets = logits / TEMPERATURE, targets / TEMPERATURE
    wanted = targets.sigmoid()
    entropy = softplus(targets) - wanted * targets
    cross = binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return (cross - entropy) * TEMPERATURE**2


def _cell_loss(cells: torch.Tensor, first: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    centre = (labels == CENTRE).float()
    crossed = torch.nn.functional.avg_pool2d(centre, CELL) * CELL**2 >= LEAST_CROSSING
    away = max_pool2d(max_pool2d(labels.float(), CELL), 3, 1, 1) == UNCRACKED
    targets = torch.where(away[:, None], first.clamp_max(MOST_OFF_CRACK), first)
    targets[:, 0] = torch.where(crossed, first[:, 0].clamp_min(LEAST_ON_CRACK), targets[:, 0])
    errors = _divergence(cells, targets).sum(1)
    return (errors * (1 + (CRACK_WEIGHT - 1) * crossed)).mean()


def _line_loss(pixels: torch.Tensor, first: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    now, before = (max_pool2d(max_pool2d(x, BLOCK), 3, 1, 1) for x in (pixels, first))
    on_line = max_pool2d(labels.float(), BLOCK) == CENTRE
    errors = _divergence(now, before.clamp_min(LEAST_ON_LINE))
    return mean_of(errors * (now < LEAST_ON_LINE), on_line)


def loss(now: Output, first: Output, labels: torch.Tensor) -> torch.Tensor:
    """The loss of a network's output, given the first network's and the pixels' labels."""
    kept = (_divergence(now.pixels, first.pixels) * (labels < CENTRE - 1)).mean()
    inside = mean_of(_divergence(now.pixels, first.pixels), labels >= CENTRE - 1)
    return (
        10 * _cell_loss(now.cells, first.cells, labels)
        + PIXEL_WEIGHT * kept
        + INSIDE_WEIGHT * inside
        + LINE_WEIGHT * _line_loss(now.pixels, first.pixels, labels)
    )


INSIDE_WEIGHT = 0.2
