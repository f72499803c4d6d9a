"""The trainable layers that turn features into a map of heat, and their stored form."""

import math
from collections.abc import Callable

import torch
from torch import nn

from ..errors import CrackError
from .detector import Head


class PseudoHuber(nn.Module):
    """FCDD's A = √(x² + 1) − 1, written so that small values survive rounding."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        square = x.float().square()
        return square / ((square + 1).sqrt() + 1)


_CONVOLUTION = ("in_channels", "out_channels", "kernel_size", "stride", "padding", "dilation")
# What a model file can describe: each layer with the arguments that define it.
LAYERS: dict[str, tuple[type[nn.Module], tuple[str, ...]]] = {
    "Conv2d": (nn.Conv2d, (*_CONVOLUTION, "groups", "padding_mode", "bias")),
    "BatchNorm2d": (nn.BatchNorm2d, ("num_features", "eps", "affine")),
    "ReLU": (nn.ReLU, ()),
    "LeakyReLU": (nn.LeakyReLU, ("negative_slope",)),
    "GELU": (nn.GELU, ("approximate",)),
    "Softplus": (nn.Softplus, ("beta", "threshold")),
    "PseudoHuber": (PseudoHuber, ()),
}


def paper_head(channels: int) -> nn.Sequential:
    """Gao et al.'s head for features with this many channels. It gives one map."""

    def block(inputs: int) -> list[nn.Module]:
        return [nn.Conv2d(inputs, 512, 3, padding=1), nn.BatchNorm2d(512), nn.ReLU()]

    return nn.Sequential(*block(channels), *block(512), nn.Conv2d(512, 1, 1), PseudoHuber())


def light_head(channels: int) -> nn.Sequential:
    """The default head. Its two maps, for any crack and for wide cracks, add up to the heat."""
    return nn.Sequential(
        nn.Conv2d(channels, 96, 1),
        nn.ReLU(),
        nn.Conv2d(96, 2, 3, padding=1, groups=2),
        nn.Softplus(),
    )


HEADS: dict[str, Callable[[int], nn.Sequential]] = {"paper": paper_head, "light": light_head}


def initialise(head: nn.Sequential, generator: torch.Generator) -> None:
    """Set the convolutions' starting weights as torch does, but from `generator`.

    Torch's global generator is shared with other threads, so a seed would not fix the result.
    """
    for layer in head:
        if isinstance(layer, nn.Conv2d):
            bound = 1 / math.sqrt(layer.weight[0].numel())
            for parameter in layer.parameters():
                nn.init.uniform_(parameter, -bound, bound, generator)


def stored(head: nn.Sequential) -> Head:
    """The head as plain data. Raises CrackError if a model file cannot describe it."""
    layers = []
    for layer in head:
        name = type(layer).__name__
        if name not in LAYERS or type(layer) is not LAYERS[name][0]:
            raise CrackError(f"A head cannot hold a {name}, only: {', '.join(LAYERS)}.")
        arguments = {key: getattr(layer, key) for key in LAYERS[name][1]}
        if "bias" in arguments:
            arguments["bias"] = arguments["bias"] is not None
        layers.append({"type": name, **arguments})
    if layers[-1]["type"] not in ("Softplus", "PseudoHuber"):
        raise CrackError("A head must end in Softplus or PseudoHuber: heat is never negative.")
    state = head.state_dict().items()
    return Head(layers, {key: value.cpu().contiguous().numpy().copy() for key, value in state})


def restored(head: Head) -> nn.Sequential:
    """The torch module of a stored head, frozen and in evaluation mode."""
    module = nn.Sequential()
    try:
        with torch.device("meta"):
            for layer in head.layers:
                kind, arguments = LAYERS[layer["type"]]
                module.append(kind(**{key: layer[key] for key in arguments}))
        state = {key: torch.tensor(value) for key, value in head.tensors.items()}
        module.load_state_dict(state, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CrackError("The model's head is damaged, or is from a newer version.") from error
    return module.eval().requires_grad_(False)
