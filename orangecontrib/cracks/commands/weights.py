"""`weights fetch`."""

from argparse import Namespace

from ..errors import CrackError
from ..networks.catalog import BACKBONES, WEIGHTS
from ..networks.weights import fetch
from . import console

TUTORIALS_USE = ("general",)


def weights(options: Namespace) -> int:
    short = {name: row.weights for name, row in BACKBONES.items()}
    names = options.names or TUTORIALS_USE
    if unknown := [name for name in names if short.get(name, name) not in WEIGHTS]:
        raise CrackError(f"There are no weights '{unknown[0]}'. Choose from {', '.join(short)}.")
    for name in names:
        with console.progress_bar() as progress:
            path = fetch(WEIGHTS[short.get(name, name)], options.to, progress)
        print(path)
    return 0
