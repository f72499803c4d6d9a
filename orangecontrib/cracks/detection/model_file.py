"""The .fcdd file: safetensors, with a JSON description as one more tensor. It holds no code."""

import copyreg
import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ..errors import CrackError
from ..files import PathLike, replacing
from ..imaging.tiles import OUTLINED_SCALES, Sizing
from ..networks.catalog import Backbone
from .detector import ColourScale, Detector, Head, Pooling

FORMAT = "orange3-cracks detector"
# Version 2 adds "photographs", the pooling's "allowance" (`area_penalty` in the code) and the
# sizing's "wide_only". Version 3 adds the mask decoder's tensors and the sizing's "window".
VERSION = 3
SUFFIX = ".fcdd"
MOST_BYTES = 2_000_000_000


def _digest(tensors: Mapping[str, np.ndarray]) -> bytes:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode() + tensor.tobytes())
    return digest.digest()


def _renamed(values: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if key == old else key: value for key, value in values.items()}


def to_bytes(detector: Detector) -> bytes:
    """The content of the detector's .fcdd file."""
    backbone = detector.backbone
    description = {
        "format": FORMAT,
        "version": VERSION,
        "backbone": {f.name: getattr(backbone, f.name) for f in fields(backbone) if f.compare},
        "head": detector.head.layers,
        "sizing": asdict(detector.sizing),
        "pooling": _renamed(asdict(detector.pooling), "area_penalty", "allowance"),
        "colours": asdict(detector.colours),
        "threshold": detector.threshold,
        "threshold_rule": detector.threshold_rule,
        "threshold_cells": detector.threshold_cells,
        "trained_on": sorted(detector.trained_on),
        "calibrated_on": sorted(detector.calibrated_on),
        "photographs": sorted(detector.source_photographs),
        "labels": dict(detector.labels),
        "training": dict(detector.training),
    }
    tensors = {"description": np.frombuffer(json.dumps(description).encode(), np.uint8)}
    parts = {
        "head": detector.head.tensors,
        "backbone": backbone.tensors,
        "decoder": detector.decoder,
    }
    for part, own in parts.items():
        tensors |= {f"{part}/{name}": np.asarray(t, order="C") for name, t in (own or {}).items()}
    return safetensors.numpy.save({**tensors, "sha256": np.frombuffer(_digest(tensors), np.uint8)})


def from_bytes(content: bytes, source: str = "The model") -> Detector:
    """The detector in a .fcdd file's content. `source` names the file in error messages.

    Pickled Orange models refer to this function, so it must keep its name and module.
    """
    damaged = CrackError(f"{source} is damaged, or is not a crack detector ({SUFFIX}).")
    try:
        tensors = safetensors.numpy.load(content)
        description = json.loads(tensors["description"].tobytes())
        if tensors.pop("sha256").tobytes() != _digest(tensors) or description["format"] != FORMAT:
            raise ValueError("checksum")
        if description["version"] <= VERSION:
            return _checked(_detector(description, tensors))
    except (safetensors.SafetensorError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged from error
    raise CrackError(f"{source} was saved by a newer Orange3-Cracks. Update the add-on.")


# A Detector is pickled as its .fcdd content, so old pickles and old files load by the same code.
copyreg.pickle(Detector, lambda detector: (from_bytes, (to_bytes(detector),)))


def _detector(description: dict[str, Any], tensors: Mapping[str, np.ndarray]) -> Detector:
    def under(prefix: str) -> dict[str, np.ndarray]:
        return {k.removeprefix(prefix): t for k, t in tensors.items() if k.startswith(prefix)}

    def arguments(name: str) -> dict[str, Any]:
        return {k: tuple(v) if isinstance(v, list) else v for k, v in description[name].items()}

    return Detector(
        Backbone(**arguments("backbone"), file="", tensors=under("backbone/") or None),
        Head(description["head"], under("head/")),
        Sizing(**arguments("sizing")),
        Pooling(**_renamed(arguments("pooling"), "allowance", "area_penalty")),
        ColourScale(**arguments("colours")),
        float(description["threshold"]),
        description["threshold_rule"],
        description["threshold_cells"],
        frozenset(description["trained_on"]),
        frozenset(description["calibrated_on"]),
        description["labels"],
        description["training"],
        frozenset(description.get("photographs", ())),
        under("decoder/") or None,
    )


def _can_outline(detector: Detector) -> bool:
    """Whether the backbone and the sizing are those that a mask decoder needs."""
    backbone, sizing = detector.backbone, detector.sizing
    return (
        (backbone.architecture, backbone.layer, backbone.stride)
        == ("torchvision/resnet18", "layer3", 16)
        and (sizing.rule, sizing.scales) == ("tiles", OUTLINED_SCALES)
        and sizing.window > 0
        and sizing.overlap % backbone.stride == 0
    )


def _checked(detector: Detector) -> Detector:
    """The detector, or ValueError if a value has a wrong type or range despite the checksum."""
    sizing, pooling, stride = detector.sizing, detector.pooling, detector.backbone.stride
    backbone = detector.backbone
    texts = backbone.architecture, backbone.layer, backbone.weights, backbone.checksum
    whole = sizing.side, sizing.overlap, sizing.window, stride, pooling.cells
    if not (
        all(isinstance(text, str) for text in texts)
        and all(type(number) is int for number in (*whole, detector.threshold_cells))
        and np.isfinite(np.array([backbone.mean, backbone.std], float).reshape(2, 3)).all()
        and 0 <= backbone.offset <= stride
        and isinstance(detector.head.layers, list)
        and len(detector.head.layers) > 1
        and isinstance(detector.labels, dict)
        and isinstance(detector.training, dict)
        and 0 < stride <= sizing.side
        and 0 < detector.threshold < np.inf
        and 0 < detector.colours.low < detector.colours.high
        and sizing.rule in ("shrink", "tiles")
        and 0 <= sizing.overlap < sizing.side <= 4096
        and (not sizing.window or sizing.side <= sizing.window <= 4096)
        and (detector.decoder is None or _can_outline(detector))
        and 0 < min(sizing.scales) <= max(sizing.scales) <= 4
        and pooling.rule in ("mean", "hottest")
        and min(pooling.count(1), pooling.tile_cells) > 0 <= pooling.area_penalty
    ):
        raise ValueError("values")
    return detector


def save_detector(detector: Detector, path: PathLike) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(to_bytes(detector))


def load_detector(path: PathLike) -> Detector:
    """Read a .fcdd file. Raises CrackError if it is unreadable, damaged or of a newer version."""
    try:
        content = Path(path).read_bytes() if Path(path).stat().st_size < MOST_BYTES else b""
    except OSError as error:
        raise CrackError(f"The model {path} cannot be read: {error.strerror}.") from error
    return from_bytes(content, str(path))
