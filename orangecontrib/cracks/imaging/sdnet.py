"""What the names of SDNET2018's files and folders say about its tiles."""

import re
from collections.abc import Sequence

from ..files import PathLike

_TILE_NAME = re.compile(r"(?:^|[/\\])(\d{3,4})-\d{1,3}(?:_\d+)?\.\w+$")
_SURFACES = {
    name: surface
    for surface in ("deck", "wall", "pavement")
    for name in (surface, surface + "s", "c" + surface[0], "u" + surface[0])
}


def photograph_in_name(path: PathLike) -> str | None:
    """The number of a tile's source photograph, such as "7001" for 7001-12.jpg; else None."""
    return match[1] if (match := _TILE_NAME.search(str(path))) else None


def source_photographs(paths: Sequence[str]) -> list[str | None]:
    """Each tile's source photograph, or None where a file is not named as in SDNET2018."""
    found = list(map(photograph_in_name, paths))
    # One or two such prefixes are more likely years than photographs.
    return found if len(set(found) - {None}) >= 3 else [None] * len(paths)


def surface_of(subfolder: str) -> str | None:
    """The surface that a folder path names: "deck", "wall" or "pavement"; otherwise None."""
    pieces = reversed(subfolder.casefold().split("/"))
    return next((_SURFACES[piece] for piece in pieces if piece in _SURFACES), None)
