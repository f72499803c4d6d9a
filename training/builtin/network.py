"""The network as it is trained, and what it is trained for."""

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, softplus

from orangecontrib.cracks.detection.losses import mean_of
from orangecontrib.cracks.networks.catalog import BACKBONES
from orangecontrib.cracks.networks.loading import load_module
from orangecontrib.cracks.networks.probing import has_bf16
from orangecontrib.cracks.survey.decoder import MaskDecoder, stages

from .examples import CRACKED, DRAWN, SOUND
from .teacher import tile_logits

START = BACKBONES["resnet18"]
LEAST_COVER, WIDE_COVER = 0.04, 0.3  # of a cell
SUREST_PIXELS = 40


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.resnet = load_module(START).whole.requires_grad_(True)
        self.head = nn.Sequential(
            nn.BatchNorm2d(256, affine=False),
            nn.Conv2d(256, 96, 1),
            nn.ReLU(),
            nn.Conv2d(96, 48, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(48, 2, 1),  # any crack, and a wide one
        )
        self.decoder = MaskDecoder()
        nn.init.constant_(self.decoder.output.bias, -3)
        self.to(memory_format=torch.channels_last)

    def forward(self, images):
        """Logits of cells and of pixels."""
        mean, std = (torch.tensor(values) * 255 for values in (START.mean, START.std))
        pixels = ((torch.tensor(np.asarray(images)) - mean) / std).permute(0, 3, 1, 2)
        with torch.autocast("cpu", enabled=has_bf16()):
            features = stages(self.resnet, pixels)
            return self.head(features[-1]).float(), self.decoder(pixels, *features).float()


def _marked_cells(logits, cover, least):
    """Cells beside a crack are free: it may show in them or not."""
    marked = cover >= least
    away = max_pool2d((cover > least / 2).float(), 3, 1, 1) == 0
    hottest_away = tile_logits(logits.masked_fill(~away, -10))
    return (
        0.6 * mean_of(softplus(-logits), marked)
        + mean_of(softplus(logits), away)
        + 0.4 * softplus(hottest_away).mean()
    )


def _mask_loss(logits, masks, kinds):
    known, target = masks >= 0, masks.clamp_min(0)
    drawn, cracked = kinds == DRAWN, kinds == CRACKED
    errors = binary_cross_entropy_with_logits(logits, target, reduction="none")
    found = logits.sigmoid() * known
    overlap, total = (found * target).sum((1, 2)), (found + target).sum((1, 2))
    dice = 1 - (2 * overlap + 10) / (total + 10)
    marked = target.any(2).any(1)
    surest = logits[cracked].flatten(1).topk(SUREST_PIXELS, sorted=False).values
    return (
        4 * mean_of(errors, known)
        + mean_of(dice, drawn & marked)
        + 0.3 * mean_of(dice, cracked & marked)
        + 0.1 * softplus(-surest).mean()  # a labelled crack is somewhere
    )


def losses(cells, pixels, batch):
    kinds, heat = batch.kind, cells[:, 0]
    real, drawn, cracked = kinds != DRAWN, kinds == DRAWN, kinds == CRACKED
    taught = batch.cells[cracked]
    guided = binary_cross_entropy_with_logits(heat[cracked], taught.clamp_min(0), reduction="none")
    return {
        "labels": 2 * binary_cross_entropy_with_logits(tile_logits(heat[real]), batch.label[real]),
        "teacher": 0.25 * (mean_of(guided, taught == 1) + mean_of(guided, taught == 0)),
        "sound": 0.5 * softplus(cells[kinds == SOUND]).mean(),
        "drawn": 0.6 * _marked_cells(heat[drawn], batch.cells[drawn], LEAST_COVER),
        "wide": 0.2 * _marked_cells(cells[drawn, 1], batch.cells[drawn], WIDE_COVER),
        "mask": _mask_loss(pixels, batch.mask, kinds),
    }
