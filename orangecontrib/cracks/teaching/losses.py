"""The loss of teaching: give what the first network gave, except where the outlines correct it.

Training on a few outlines alone would erase much of what thousands of images have taught.
"""

import torch
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d, softplus

from ..detection.losses import mean_of
from ..measuring.heat import CELL
from .lessons import CRACK, UNCRACKED
from .network import Output
from .patches import CENTRE, FALSE

LEAST_ON_CRACK = 4.0  # the logit asked of a cell that a crack crosses
MOST_OFF_CRACK = -1.0  # of one away from all cracks; a lower one costs faint cracks elsewhere
LEAST_CROSSING = 4  # pixels of centre line in a cell
LEAST_ON_LINE = 2.0  # the logit asked of some pixel near each point of a centre line
BLOCK = 2  # pixels; outlines are loose, so any pixel of 3 by 3 such blocks may answer for a point
TEMPERATURE = 2.0  # logits are divided by it, so that sure answers are kept too
CRACK_WEIGHT, PIXEL_WEIGHT, LINE_WEIGHT = 1.0, 2.0, 0.1
HOT_WEIGHT = 2.0
FALSE_WEIGHT = 1.0
INSIDE_WEIGHT = 0.3
MOST_ON_FALSE = -4.0
MOST_ON_FALSE_PIXEL = -3.0


def _divergence(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Kullback and Leibler's, for each element. It is zero where the two agree."""
    logits, targets = logits / TEMPERATURE, targets / TEMPERATURE
    wanted = targets.sigmoid()
    entropy = softplus(targets) - wanted * targets
    cross = binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return (cross - entropy) * TEMPERATURE**2


def _cell_loss(
    now: torch.Tensor,
    first: torch.Tensor,
    labels: torch.Tensor,
    away: torch.Tensor,
    false: torch.Tensor,
) -> torch.Tensor:
    crossed = avg_pool2d((labels == CENTRE).float(), CELL) * CELL**2 >= LEAST_CROSSING
    targets = torch.where(away[:, None], first.clamp_max(MOST_OFF_CRACK), first)
    targets = torch.where(false[:, None], first.clamp_max(MOST_ON_FALSE), targets)
    targets[:, 0] = torch.where(crossed, first[:, 0].clamp_min(LEAST_ON_CRACK), targets[:, 0])
    weights = 1 + CRACK_WEIGHT * crossed + FALSE_WEIGHT * false
    return (_divergence(now, targets).sum(1) * weights).mean()


def _pixel_loss(
    now: torch.Tensor, first: torch.Tensor, labels: torch.Tensor, false: torch.Tensor
) -> torch.Tensor:
    false = false.repeat_interleave(CELL, 1).repeat_interleave(CELL, 2)
    errors = _divergence(now, torch.where(false, first.clamp_max(MOST_ON_FALSE_PIXEL), first))
    hot = false & (first > MOST_ON_FALSE_PIXEL) & (now > MOST_ON_FALSE_PIXEL)
    return (errors * torch.where(labels < CRACK, 1 + HOT_WEIGHT * hot, INSIDE_WEIGHT)).mean()


def _line_loss(now: torch.Tensor, first: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    now, first = (max_pool2d(max_pool2d(x, BLOCK), 3, 1, 1) for x in (now, first))
    on_line = max_pool2d(labels, BLOCK) == CENTRE
    errors = _divergence(now, first.clamp_min(LEAST_ON_LINE))
    return mean_of(errors * (now < LEAST_ON_LINE), on_line)


def loss(now: Output, first: Output, labels: torch.Tensor) -> torch.Tensor:
    """The loss of a network's output, given the first network's and a Patch's labels."""
    labels = labels.float()
    away = max_pool2d(max_pool2d(labels, CELL), 3, 1, 1) <= UNCRACKED
    false = away & (max_pool2d(max_pool2d((labels == FALSE).float(), CELL), 3, 1, 1) > 0)
    return (
        _cell_loss(now.cells, first.cells, labels, away, false)
        + PIXEL_WEIGHT * _pixel_loss(now.pixels, first.pixels, labels, false)
        + LINE_WEIGHT * _line_loss(now.pixels, first.pixels, labels)
    )
