"""The loss terms that train the built-in network."""

import torch
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d, softplus

from orangecontrib.cracks.detection.losses import mean_of

from .examples import CELL, CRACKED, OUTLINED, SOUND

LEAST_COVER, WIDE_COVER = 0.04, 0.3  # of a cell
HOTTEST_CELLS, SUREST_BLOCKS = 4, 8


def _top(logits, count):
    return logits.flatten(1).topk(count, sorted=False).values


def tile_logits(maps):
    """One logit for each map in a batch: the mean of its hottest cells."""
    return _top(maps, HOTTEST_CELLS).mean(1)


def _away(near):
    """True for the cells that are neither in `near` nor beside it."""
    return max_pool2d(near.float(), 3, 1, 1) == 0


def _marked_cells(logits, marked, near):
    """The loss that raises `marked` cells and lowers those away from `near`.

    Cells beside a crack are ignored, as the crack may or may not show in them.
    """
    away = _away(near)
    return (
        0.6 * mean_of(softplus(-logits), marked)
        + mean_of(softplus(logits), away)
        + 0.4 * softplus(tile_logits(logits.masked_fill(~away, -10))).mean()
    )


def _mask_losses(logits, batch):
    """The weighted loss terms of the mask decoder, by name."""
    known, target = batch.mask >= 0, batch.mask.clamp_min(0)
    outlined, cracked = batch.kind == OUTLINED, batch.kind == CRACKED
    errors = binary_cross_entropy_with_logits(logits, target, reduction="none")
    found = logits.sigmoid() * known
    overlap, total = (found * target).sum((1, 2)), (found + target).sum((1, 2))
    dice, marked = 1 - (2 * overlap + 10) / (total + 10), target.any(2).any(1)
    blocks = max_pool2d(logits, 4)
    on_line = max_pool2d(batch.centre.float(), 4) > 0
    stray = blocks.masked_fill(~_away(max_pool2d(batch.mask.abs(), 4)), -10)
    return {
        "pixels": 4 * mean_of(errors, known),
        "dice": mean_of(dice, outlined & marked) + 0.3 * mean_of(dice, cracked & marked),
        "line": 0.4 * mean_of(softplus(-max_pool2d(blocks, 3, 1, 1)), on_line),
        "stray": 0.25 * softplus(_top(stray, SUREST_BLOCKS)).mean(),
        "somewhere": 0.1 * softplus(-_top(blocks[cracked], SUREST_BLOCKS)).mean(),
    }


def losses(cells, pixels, batch):
    """The weighted loss terms by name, for the network's two outputs. Training lowers their sum."""
    kinds, heat = batch.kind, cells[:, 0]
    tiles, outlined, cracked = kinds != OUTLINED, kinds == OUTLINED, kinds == CRACKED
    taught = batch.cells[cracked]
    guided = binary_cross_entropy_with_logits(heat[cracked], taught.clamp_min(0), reduction="none")
    mask = batch.mask[outlined]
    planes = torch.stack([mask > 0, mask != 0, batch.centre[outlined]]).float()
    sure, perhaps, centre = avg_pool2d(planes, CELL)
    marked = (sure >= LEAST_COVER) | (centre >= LEAST_COVER)
    wide = _marked_cells(cells[outlined, 1], sure >= WIDE_COVER, perhaps > WIDE_COVER / 2)
    labels = binary_cross_entropy_with_logits(tile_logits(heat[tiles]), batch.label[tiles])
    return {
        "labels": 1.6 * labels,
        "guide": 0.25 * (mean_of(guided, taught == 1) + mean_of(guided, taught == 0)),
        "sound": 0.5 * softplus(cells[kinds == SOUND]).mean(),
        "cells": _marked_cells(heat[outlined], marked, perhaps > LEAST_COVER / 2),
        "wide": 0.25 * wide,
        **_mask_losses(pixels, batch),
    }
