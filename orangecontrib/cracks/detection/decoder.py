"""The layers that turn a ResNet-18's features into a crack mask."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import interpolate, pixel_shuffle

WIDTH = 48


def _block(inputs: int, outputs: int, side: int, stride: int = 1, gap: int = 1) -> nn.Sequential:
    padding = (side - stride) // 2 * gap
    convolution = nn.Conv2d(inputs, outputs, side, stride, padding, gap, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def stages(resnet: Any, pixels: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The outputs of a ResNet's first three stages, each as (image, channel, row, column)."""
    fine = resnet.layer1(resnet.relu(resnet.maxpool(resnet.bn1(resnet.conv1(pixels)))))
    middle = resnet.layer2(fine)
    # Calling `forward` directly skips the hook that stops a cut network at this layer.
    return fine, middle, resnet.layer3.forward(middle)


class MaskDecoder(nn.Module):
    """Predicts for each pixel whether it is crack.

    Every layer works on blocks of 4 x 4 pixels, which is far faster on a CPU than full resolution.
    """

    def __init__(self) -> None:
        super().__init__()
        self.coarse = _block(256, WIDTH, 1)
        self.around = nn.Sequential(_block(WIDTH, WIDTH, 3), _block(WIDTH, WIDTH, 3, gap=2))
        self.middle = _block(128, WIDTH, 1)
        self.context = _block(WIDTH, WIDTH, 3)
        self.fine = _block(64, WIDTH, 1)
        self.detail = _block(3, WIDTH, 8, 4)  # restores the position that ResNet's pooling loses
        self.merge = _block(WIDTH, WIDTH, 3)
        self.output = nn.Conv2d(WIDTH, 16, 3, padding=1)

    def forward(
        self, pixels: torch.Tensor, fine: torch.Tensor, middle: torch.Tensor, coarse: torch.Tensor
    ) -> torch.Tensor:
        """Logits as (image, row, column), from ResNet-18's input and its first three stages."""
        x = self.coarse(coarse)
        x = self.context(self.middle(middle) + interpolate(x + self.around(x), scale_factor=2))
        x = self.merge(interpolate(x, scale_factor=2) + self.fine(fine) + self.detail(pixels))
        return pixel_shuffle(self.output(x), 4)[:, 0]
