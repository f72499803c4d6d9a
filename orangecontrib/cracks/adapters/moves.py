"""Finding a saved table's images again after the table and their folder were moved together."""

import os
import posixpath

from Orange.data import Table, Variable

from .tables import texts_of

NAME = "image name"
# A column attribute: where the folder was when it was listed. Orange changes "origin" on loading.
LISTED = "listed"


def _slashed(path: str) -> str:
    return path.replace("\\", "/")  # the table may come from another system


def _first_place(data: Table, variable: Variable, origin: str) -> str | None:
    """Where the folder was when it was listed, or None if that is unknown.

    Tables of version 0.2 lack LISTED, so it is found by taking the images' names off their paths.
    """
    if LISTED in variable.attributes or NAME not in data.domain:
        return variable.attributes.get(LISTED)
    rows = zip(texts_of(data, variable), texts_of(data, data.domain[NAME]), strict=True)
    roots = {_slashed(path).removesuffix(f"/{name}") for path, name in rows if path}
    root = roots.pop() if len(roots) == 1 else ""
    return root if root and posixpath.basename(root) == os.path.basename(origin) else None


def move_of(data: Table, variable: Variable) -> tuple[str, str] | None:
    """The folder's old and new path if Orange found it elsewhere on loading the table, or None."""
    origin = variable.attributes.get("origin")
    if not origin or not (old := _first_place(data, variable, origin)) or os.path.isdir(old):
        return None
    # Orange finds a renamed folder only by a column of relative paths.
    names = data.domain[NAME].attributes if NAME in data.domain else {}
    new = names.get("origin", origin) if origin == old == names.get(LISTED) else origin
    return (old, new) if _slashed(new) != _slashed(old) else None


def moved(path: str, old: str, new: str) -> str:
    """An image's path after its folder moved from `old` to `new`.

    Relative paths and paths that still exist stay as they are. A path outside `old`, as in tables
    joined by Concatenate, moves along if the file is found there.
    """
    if not (os.path.isabs(path) or _slashed(path).startswith("/") or path[1:2] == ":"):
        return path
    if os.path.exists(path):
        return path
    below = posixpath.relpath("/" + _slashed(path), "/" + _slashed(old))
    found = os.path.normpath(os.path.join(new, below))
    return found if not below.startswith("../") or os.path.exists(found) else path
