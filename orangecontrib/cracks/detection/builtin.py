"""The detector that ships with the add-on."""

import functools
from importlib.resources import files
from pathlib import Path

from ..files import PathLike
from ..networks.catalog import BACKBONES, Backbone
from .detector import Detector
from .model_file import from_bytes, load_detector

BUILTIN = "builtin"
BACKBONE_TITLES = {BUILTIN: "Built-in", **{name: row.title for name, row in BACKBONES.items()}}
FIRST_EDITION = 1  # what a workflow rests on if it does not say
EDITION = 2  # earlier ones ship too, for the workflows that rest on them
EDITIONS = range(EDITION, FIRST_EDITION - 1, -1)


def builtin_name(edition: int) -> str:
    return f"{BUILTIN}-{edition}"


BUILTIN_NAMES = {BUILTIN: EDITION, **{builtin_name(edition): edition for edition in EDITIONS}}


@functools.cache
def _edition(number: int) -> Detector:
    return from_bytes(files(__package__).joinpath(f"builtin-{number}.fcdd").read_bytes())


def builtin_detector(edition: int = EDITION) -> Detector:
    """Its weights are inside it, so whatever is saved from it keeps them for good."""
    return _edition(edition)


def detector_named(model: Detector | PathLike | None) -> Detector:
    """The detector itself, the one in a file, or the built-in one of that name."""
    if isinstance(model, Detector):
        return model
    if model is None or (str(model) in BUILTIN_NAMES and not Path(model).is_file()):
        return builtin_detector(BUILTIN_NAMES[str(model or BUILTIN)])
    return load_detector(model)


def backbone_named(name: str) -> Backbone:
    if name in BUILTIN_NAMES:
        return builtin_detector(BUILTIN_NAMES[name]).backbone
    return BACKBONES[name]


def edition_of(backbone: Backbone) -> int | None:
    """The edition whose weights these are, however the head or the threshold was changed."""
    if backbone.weights != BUILTIN:
        return None
    return next((n for n in EDITIONS if _edition(n).backbone.checksum == backbone.checksum), None)
