"""The detector that ships with the add-on."""

import functools
from importlib.resources import files

from ..networks.catalog import BACKBONES, Backbone
from .detector import Detector
from .model_file import from_bytes

BUILTIN = "builtin"
BACKBONE_TITLES = {BUILTIN: "Built-in", **{name: row.title for name, row in BACKBONES.items()}}


@functools.cache
def builtin_detector() -> Detector:
    """Its weights are inside it, so whatever is saved from it keeps them for good."""
    return from_bytes(files(__package__).joinpath("builtin.fcdd").read_bytes())


def backbone_named(name: str) -> Backbone:
    return builtin_detector().backbone if name == BUILTIN else BACKBONES[name]
