"""The loss of teaching: give what the first network gave, except where the outlines correct it.

Training on a few outlines alone would erase much of what thousands of images have taught.
"""

from torch import Tensor, where
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d, softplus

from ..detection.losses import mean_of
from ..measuring.heat import CELL
from .lessons import CRACK, UNCRACKED
from .network import Output
from .patches import CENTRE, FALSE

# The corrections, as logits.
LEAST_ON_CRACK = 6.0  # of a cell that a crack crosses
MOST_OFF_CRACK = -1.0  # of a cell away from all cracks; a lower one costs faint cracks elsewhere
MOST_ON_FALSE, MOST_ON_FALSE_PIXEL = -4.0, -3.0  # of a cell and a pixel by a false crack
LEAST_ON_LINE = 2.0  # of some pixel near each point of a crack's centre line

LEAST_CROSSING = 4  # pixels of centre line in a cell
BLOCK = 2  # pixels; outlines are loose, so any pixel of 3 by 3 such blocks may answer for a point
TEMPERATURE = 2.0  # logits are divided by it, so that sure answers are kept too
CORRECTED_WEIGHT = 2.0  # of a cell on a crack or a false one
INSIDE_WEIGHT, FALSE_WEIGHT = 0.3, 3.0  # of a pixel in an outline, and of one of a false crack
PIXELS_WEIGHT, LINE_WEIGHT = 2.0, 0.2  # of those terms, beside the cells'


def _divergence(logits: Tensor, targets: Tensor) -> Tensor:
    """Kullback and Leibler's, for each element. It is zero where the two agree."""
    logits, targets = logits / TEMPERATURE, targets / TEMPERATURE
    wanted = targets.sigmoid()
    entropy = softplus(targets) - wanted * targets
    cross = binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return (cross - entropy) * TEMPERATURE**2


def _around(planes: Tensor, side: int) -> Tensor:
    """The greatest value in each block of `side` pixels and its eight neighbours."""
    return max_pool2d(max_pool2d(planes, side), 3, 1, 1)


def _cell_loss(now: Tensor, first: Tensor, labels: Tensor, away: Tensor, false: Tensor) -> Tensor:
    crossed = avg_pool2d((labels == CENTRE).float(), CELL) * CELL**2 >= LEAST_CROSSING
    targets = where(away[:, None], first.clamp_max(MOST_OFF_CRACK), first)
    targets = where(false[:, None], first.clamp_max(MOST_ON_FALSE), targets)
    targets[:, 0] = where(crossed, first[:, 0].clamp_min(LEAST_ON_CRACK), targets[:, 0])
    return (_divergence(now, targets).sum(1) * where(crossed | false, CORRECTED_WEIGHT, 1)).mean()


def _pixel_loss(now: Tensor, first: Tensor, labels: Tensor, false: Tensor) -> Tensor:
    false = false.repeat_interleave(CELL, 1).repeat_interleave(CELL, 2)
    false &= first > MOST_ON_FALSE_PIXEL
    errors = _divergence(now, where(false, MOST_ON_FALSE_PIXEL, first))
    weights = where(false & (now > MOST_ON_FALSE_PIXEL), FALSE_WEIGHT, 1)
    return (errors * where(labels < CRACK, weights, INSIDE_WEIGHT)).mean()


def _line_loss(now: Tensor, first: Tensor, labels: Tensor) -> Tensor:
    now, first = _around(now, BLOCK), _around(first, BLOCK)
    errors = _divergence(now, first.clamp_min(LEAST_ON_LINE)) * (now < LEAST_ON_LINE)
    return mean_of(errors, max_pool2d(labels, BLOCK) == CENTRE)


def loss(now: Output, first: Output, labels: Tensor) -> Tensor:
    """The loss of a network's output, given the first network's and a Patch's labels."""
    labels = labels.float()
    away = _around(labels, CELL) <= UNCRACKED
    false = away & (_around((labels == FALSE).float(), CELL) > 0)
    return (
        _cell_loss(now.cells, first.cells, labels, away, false)
        + PIXELS_WEIGHT * _pixel_loss(now.pixels, first.pixels, labels, false)
        + LINE_WEIGHT * _line_loss(now.pixels, first.pixels, labels)
    )
