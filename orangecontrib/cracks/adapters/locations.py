"""Where a table's images are, and which photographs they come from."""

import os
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

from Orange.data import Domain, Table, Variable

from ..errors import CrackError
from ..imaging.folders import source_photographs
from ..imaging.reading import SUFFIXES
from ..imaging.sources import is_address
from .tables import texts_of

PHOTOGRAPH = "photograph"


def image_variable(data: Table) -> Variable:
    """The column marked as images, or else the first whose texts are names of image files."""
    texts = [
        v for v in (*data.domain.metas, *data.domain.attributes) if v.is_string or v.is_discrete
    ]
    for variable in texts:
        if variable.attributes.get("type") == "image":
            return variable
    for variable in texts:
        if any((text or "").lower().endswith(SUFFIXES) for text in texts_of(data[:20], variable)):
            return variable
    raise CrackError("The data has no images. Connect Crack Images or Import Images.")


def image_paths(data: Table) -> list[str]:
    """Where each row's image is, by the origin that this very table states."""
    variable = image_variable(data)
    origin = _local(variable.attributes.get("origin", ""))
    return [_located(origin, text) if text else "" for text in texts_of(data, variable)]


def _located(origin: str, text: str) -> str:
    if is_address(text):
        return text
    if is_address(origin):
        return urljoin(origin.rstrip("/") + "/", text)
    path = os.path.join(origin, _local(text))
    if "\\" in text and not os.path.exists(path):  # a table that was made on Windows
        return os.path.join(origin, text.replace("\\", "/"))
    return path


def with_origin(data: Table, folder: str) -> Table:
    """Relative paths start from `folder`, unless the table says otherwise."""
    try:
        old = image_variable(data)
    except CrackError:  # for the job to report
        return data
    if "origin" in old.attributes:
        return data
    new = old.copy()
    new.attributes.update(type="image", origin=folder)
    groups = data.domain.attributes, data.domain.class_vars, data.domain.metas
    domain = Domain(*([new if v is old else v for v in group] for group in groups))
    table = Table.from_numpy(domain, data.X, data.Y, data.metas, data.W, data.attributes, data.ids)
    table.name = data.name
    return table


def image_names(data: Table) -> list[str]:
    """Each image's path below the table's origin, which stays when the folder is moved."""
    prefix = os.path.join(_local(image_variable(data).attributes.get("origin", "")), "")
    return [path.removeprefix(prefix).replace(os.sep, "/") for path in image_paths(data)]


def _local(location: str) -> str:
    return url2pathname(urlsplit(location).path) if location.startswith("file:") else location


def photographs(data: Table) -> list[str | None]:
    """Each image's source photograph, from its column or else from the files' names."""
    if PHOTOGRAPH in data.domain:
        return texts_of(data, data.domain[PHOTOGRAPH])
    return source_photographs(image_paths(data))
