"""The detector that ships with the add-on."""

import functools
from importlib.resources import files

from ..networks.catalog import BACKBONES, Backbone
from .detector import Detector
from .model_file import from_bytes

BUILTIN = "builtin"
BACKBONE_TITLES = {BUILTIN: "Built-in", **{name: row.title for name, row in BACKBONES.items()}}
EDITION = 2  # earlier ones ship too, for the workflows that rest on them


@functools.cache
def _edition(number: int) -> Detector:
    return from_bytes(files(__package__).joinpath(f"builtin-{number}.fcdd").read_bytes())


def builtin_detector(edition: int = EDITION) -> Detector:
    """Its weights are inside it, so whatever is saved from it keeps them for good."""
    return _edition(edition)


def backbone_named(name: str) -> Backbone:
    return builtin_detector().backbone if name == BUILTIN else BACKBONES[name]
