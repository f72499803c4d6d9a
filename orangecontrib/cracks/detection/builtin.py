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
FIRST_EDITION = 1  # assumed for a saved workflow that records no edition
EDITION = 2  # the newest; earlier editions ship too, so that saved workflows keep their results
EDITIONS = range(EDITION, FIRST_EDITION - 1, -1)


def builtin_name(edition: int) -> str:
    return f"{BUILTIN}-{edition}"


BUILTIN_NAMES = {BUILTIN: EDITION, **{builtin_name(edition): edition for edition in EDITIONS}}


@functools.cache
def _edition(number: int) -> Detector:
    return from_bytes(files(__package__).joinpath(f"builtin-{number}.fcdd").read_bytes())


def builtin_detector(edition: int = EDITION) -> Detector:
    """The built-in detector of this edition, loaded once.

    It holds its own weights, so a model saved from it does not change when the add-on is updated.
    """
    return _edition(edition)


def detector_named(model: Detector | PathLike | None) -> Detector:
    """The detector itself, the one in a file, or the built-in one of that name."""
    if isinstance(model, Detector):
        return model
    if model is None or (str(model) in BUILTIN_NAMES and not Path(model).is_file()):
        return builtin_detector(BUILTIN_NAMES[str(model or BUILTIN)])
    return load_detector(model)


def backbone_named(name: str) -> Backbone:
    """The backbone with this name in BUILTIN_NAMES or BACKBONES; KeyError for any other name."""
    if name in BUILTIN_NAMES:
        return builtin_detector(BUILTIN_NAMES[name]).backbone
    return BACKBONES[name]


def edition_of(backbone: Backbone) -> int | None:
    """The edition of the built-in detector that has this backbone's weights, or None."""
    if backbone.weights != BUILTIN:
        return None
    return next((n for n in EDITIONS if _edition(n).backbone.checksum == backbone.checksum), None)
