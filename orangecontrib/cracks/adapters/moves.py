"""Finding a folder's images again when its table was saved, and moved with them."""

import os
import posixpath

from Orange.data import Table, Variable

from .tables import texts_of

NAME = "image name"
LISTED = "listed"  # beside "origin", which Orange changes on loading: where the folder was at first


def _slashed(path: str) -> str:
    return path.replace("\\", "/")  # the table may come from another system


def _first_place(data: Table, variable: Variable, origin: str) -> str | None:
    """Tables of version 0.2 do not say it, but their paths end in their names."""
    if LISTED in variable.attributes or NAME not in data.domain:
        return variable.attributes.get(LISTED)
    rows = zip(texts_of(data, variable), texts_of(data, data.domain[NAME]), strict=True)
    roots = {_slashed(path).removesuffix(f"/{name}") for path, name in rows if path}
    root = roots.pop() if len(roots) == 1 else ""
    return root if root and posixpath.basename(root) == os.path.basename(origin) else None


def move_of(data: Table, variable: Variable) -> tuple[str, str] | None:
    """Where the folder was and where it is, if Orange found it elsewhere on loading the table."""
    origin = variable.attributes.get("origin")
    if not origin or not (old := _first_place(data, variable, origin)) or os.path.isdir(old):
        return None
    # Orange finds a renamed folder only by a column of relative paths.
    names = data.domain[NAME].attributes if NAME in data.domain else {}
    new = names.get("origin", origin) if origin == old == names.get(LISTED) else origin
    return (old, new) if _slashed(new) != _slashed(old) else None


def moved(path: str, old: str, new: str) -> str:
    """The path after the move. That of a neighbouring folder, joined by Concatenate, follows."""
    if not (os.path.isabs(path) or _slashed(path).startswith("/") or path[1:2] == ":"):
        return path
    if os.path.exists(path):
        return path
    below = posixpath.relpath("/" + _slashed(path), "/" + _slashed(old))
    found = os.path.normpath(os.path.join(new, below))
    return found if not below.startswith("../") or os.path.exists(found) else path
