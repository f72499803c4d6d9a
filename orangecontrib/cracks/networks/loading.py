"""Building a torch module from a `Backbone` and its weights."""

import importlib
import pickle
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import nn

from ..errors import CrackError, WeightsUnavailable
from ..files import PathLike
from ..progress import Progress, silent
from . import weights
from .catalog import WEIGHTS, Backbone, hub_weights

# timm's copies of torchvision's VGG name its two hidden layers differently.
_TIMM_NAMES = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}
_ARGUMENTS = {"inception_v3": {"aux_logits": False, "init_weights": False}}


class _Reached(Exception):
    """Carries a layer's output out of the network's forward pass."""


class CutNetwork(nn.Module):
    """A network whose output is that of its module `layer`. Later modules are not run.

    A forward hook does this, because tracing with torch.fx disturbs networks in other threads.
    """

    def __init__(self, whole: nn.Module, layer: str) -> None:
        super().__init__()
        names = [name for name, _ in whole.named_modules()]
        for name in reversed(names[names.index(layer) + 1 :]):
            if not name.startswith(f"{layer}."):
                parent, _, child = name.rpartition(".")
                setattr(whole.get_submodule(parent), child, nn.Identity())
        whole.get_submodule(layer).register_forward_hook(self._leave)
        self.whole = whole.eval().requires_grad_(False)

    @staticmethod
    def _leave(_module: nn.Module, _inputs: object, output: torch.Tensor) -> None:
        raise _Reached(output)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        try:
            self.whole(images)
        except _Reached as reached:
            return reached.args[0]
        raise CrackError("The network does not use the chosen layer.")


def _cut(backbone: Backbone) -> CutNetwork:
    library, _, name = backbone.architecture.partition("/")
    source = importlib.import_module("timm" if library == "timm" else "torchvision.models")
    if name not in source.list_models():
        raise CrackError(f"The installed {library} has no network '{name}'.")
    if library == "timm":
        whole = source.create_model(name)
    else:
        with torch.device("meta"):  # VGG's random initial weights take over a second to draw
            whole = source.get_model(name, **_ARGUMENTS.get(name, {}))
    if not backbone.layer or backbone.layer not in dict(whole.named_modules()):
        raise CrackError(f"{name} has no layer '{backbone.layer}'.")
    return CutNetwork(whole, backbone.layer)


def _read(path: Path) -> dict[str, torch.Tensor]:
    """The named tensors in a weights file, read without running any code from it."""
    try:
        if path.suffix.lower() == ".safetensors":
            tensors = safetensors.torch.load_file(path)
        else:
            tensors = torch.load(path, map_location="cpu", weights_only=True)
    except (safetensors.SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise WeightsUnavailable(f"{path} is damaged or holds more than weights.") from error
    if not isinstance(tensors, Mapping):
        raise WeightsUnavailable(f"{path} holds no named weights.")
    for old, new in _TIMM_NAMES.items():
        if f"{old}.weight" in tensors:
            renamed = {
                f"{new}.weight": tensors[f"{old}.weight"].flatten(1),
                f"{new}.bias": tensors[f"{old}.bias"],
            }
            tensors = {**tensors, **renamed}
    return dict(tensors)


def load_module(backbone: Backbone, progress: Progress = silent) -> CutNetwork:
    """The backbone's frozen module on the CPU. Any missing weight raises `WeightsUnavailable`."""
    if backbone.tensors is None:
        path = weights.file_of(backbone, progress)
        tensors, source = _read(path), str(path)
    else:
        tensors = {key: torch.tensor(value) for key, value in backbone.tensors.items()}
        source = "The model"
    module = _cut(backbone)
    state = {}
    for key, expected in module.whole.state_dict().items():
        found = tensors.get(key)
        if key.endswith("num_batches_tracked"):  # older files lack this counter
            found = torch.tensor(0)
        if not isinstance(found, torch.Tensor) or found.shape != expected.shape:
            raise WeightsUnavailable(f"{source} does not hold {backbone.title} weights.")
        state[key] = found.to(expected.dtype, copy=True)  # copying releases the memory-mapped file
    module.whole.load_state_dict(state, assign=True)
    return module.requires_grad_(False)


def self_contained(backbone: Backbone) -> Backbone:
    """The backbone with its weights file read into `tensors`, so that it works without the file.

    A backbone with published weights is returned unchanged, since anyone can download those.
    """
    if not backbone.file:
        return backbone
    state = load_module(backbone).whole.state_dict()
    return replace(backbone, file="", tensors={key: value.numpy() for key, value in state.items()})


def timm_backbone(
    name: str, layer: str, file: PathLike | None = None, progress: Progress = silent
) -> Backbone:
    """A backbone from a convolutional timm network, such as 'resnet50.a1_in1k', cut at `layer`.

    The weights come from `file`, or else from timm. The stride and offset are measured by running
    the network.
    """
    import timm

    if not timm.is_model(name):
        raise CrackError(f"timm has no network '{name}'.")
    config = timm.get_pretrained_cfg(name)
    if config is None:
        raise CrackError(f"timm has no pretrained weights for '{name}'.")
    architecture = name.partition(".")[0]
    name = f"{architecture}.{config.tag}"
    backbone = Backbone(
        name,
        name,
        f"timm/{architecture}",
        layer,
        name,
        mean=config.mean,  # type: ignore[arg-type]
        std=config.std,  # type: ignore[arg-type]
        pretraining=f"as timm's tag '{config.tag}' says",
    )
    if file:
        backbone = weights.with_file(backbone, file)
    elif name not in WEIGHTS:
        path = weights.fetch(hub_weights(name, name), progress=progress)
        backbone = replace(backbone, file=str(path), checksum=weights.checksum_of(path))
    module = _cut(backbone)
    try:
        even, odd = (module(torch.zeros(1, 3, n, n)).shape for n in (256, 257))
    except (RuntimeError, AssertionError) as error:
        raise CrackError(
            f"{name} takes one image size only; choose a convolutional network."
        ) from error
    if len(even) != 4 or even[2] != even[3] or 256 % even[2] or not 4 <= 256 // even[2] <= 32:
        raise CrackError(f"The layer '{layer}' gives no map with a cell for every 4 to 32 pixels.")
    stride = 256 // even[2]
    # Padded convolutions centre their cells on multiples of the stride, patches between them.
    return replace(backbone, stride=stride, offset=0.5 if odd[2] > even[2] else stride / 2)
