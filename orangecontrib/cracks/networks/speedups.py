"""Rewriting a frozen network so that it runs faster."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn

from .devices import Device


def _fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into the convolution before it, in place.

    This assumes that modules are listed in the order they run, as in our torchvision networks.
    """
    for parent in list(network.modules()):
        for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, nn.utils.fuse_conv_bn_eval(conv, norm))
                setattr(parent, second, nn.Identity())


class _PackedConvolution(nn.Module):
    """A convolution that reorders its weights for oneDNN once; nn.Conv2d does so on every call."""

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self._weight, self._bias = conv.weight.data, conv.bias
        self._geometry = conv.padding, conv.stride, conv.dilation, conv.groups

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        kernels, weight = torch.ops.mkldnn, self._weight
        if not weight.is_mkldnn:
            weight = kernels._reorder_convolution_weight(weight, *self._geometry, x.shape)
            self._weight = weight
        return kernels._convolution_pointwise(
            x, weight, self._bias, *self._geometry, "none", [], ""
        )


def _pack_convolutions(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Conv2d):
                setattr(parent, name, _PackedConvolution(child))


def made_fast(module: Any, device: Device, plain: bool = True) -> Any:
    """Move a frozen module to `device` and optimise it for inference, in place; return it.

    `plain` says that it has only torch's standard layers. Its batch norms are then folded into its
    convolutions, and with bf16 the convolutions' weights are reordered for oneDNN.
    """
    if plain:
        _fold_batch_norms(module)
    module = module.to(device.name, device.precision, memory_format=torch.channels_last)
    if plain and device.precision == torch.bfloat16:
        _pack_convolutions(module)
    return module
