"""`weights fetch`."""

from argparse import Namespace

from ..detection.builtin import BUILTIN_NAMES
from ..errors import CrackError
from ..networks.catalog import BACKBONES, WEIGHTS, WHOLE_IMAGE_NETWORKS
from ..networks.weights import fetch
from . import console

USUAL, SHIPPED = ("general", "inception-v3"), (*BUILTIN_NAMES, "crack-focused")


def weights(options: Namespace) -> int:
    rows = [*BACKBONES.values(), *(backbone for backbone, _ in WHOLE_IMAGE_NETWORKS.values())]
    short = {row.name: row.weights for row in rows}
    short["crack-focused-general"] = short["general"]
    names = [name for name in options.names or USUAL if name not in SHIPPED]
    if not names:
        print("That is part of the add-on, and needs no download.")
    if unknown := [name for name in names if short.get(name, name) not in WEIGHTS]:
        raise CrackError(f"There are no weights '{unknown[0]}'. Choose from {', '.join(short)}.")
    for name in names:
        with console.progress_bar() as progress:
            path = fetch(WEIGHTS[short.get(name, name)], options.to, progress)
        print(path)
    return 0
