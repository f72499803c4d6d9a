"""The network as it is trained."""

import numpy as np
import torch
from torch import nn

from orangecontrib.cracks.detection.builtin import builtin_detector
from orangecontrib.cracks.detection.decoder import MaskDecoder, stages
from orangecontrib.cracks.detection.heads import restored
from orangecontrib.cracks.networks.loading import load_module
from orangecontrib.cracks.networks.probing import has_bf16
from orangecontrib.cracks.teaching.network import fold_norms

START = builtin_detector(1)
# The shipped logit of wide cracks is (logit - SECONDARY_BIAS) * SECONDARY_GAIN,
# so that their map adds heat only where it is confident.
SECONDARY_BIAS, SECONDARY_GAIN = 2.0, 2.0


class Network(nn.Module):
    """The first edition's backbone and head with a new mask decoder, trainable but for the stem."""

    def __init__(self):
        super().__init__()
        self.resnet = load_module(START.backbone).whole.requires_grad_(True)
        fold_norms(self.resnet)
        for stem in (self.resnet.conv1, self.resnet.bn1):  # it costs most to train
            stem.requires_grad_(False)
        self.head = restored(START.head)[:-1]  # to two maps: any crack, and a wide one
        last = self.head[-1]
        last.bias[1], last.weight[1] = (
            last.bias[1] / SECONDARY_GAIN + SECONDARY_BIAS,
            last.weight[1] / SECONDARY_GAIN,
        )
        self.head.requires_grad_(True)
        self.decoder = MaskDecoder()
        nn.init.constant_(self.decoder.output.bias, -4)
        self.to(memory_format=torch.channels_last)

    def train(self, mode=True):
        """Switch only the decoder's mode, so that the other batch norms stay frozen."""
        self.decoder.train(mode)
        return self

    def forward(self, images):
        """Logits of cells as (image, map, row, column), and of pixels as (image, row, column).

        `images` are RGB bytes as (image, row, column, channel).
        """
        mean, std = (torch.tensor(v) * 255 for v in (START.backbone.mean, START.backbone.std))
        pixels = ((torch.tensor(np.asarray(images)) - mean) / std).permute(0, 3, 1, 2)
        with torch.autocast("cpu", enabled=has_bf16()):
            features = stages(self.resnet, pixels)
            return self.head(features[-1]).float(), self.decoder(pixels, *features).float()
