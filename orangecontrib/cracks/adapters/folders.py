"""A folder of images as a table."""

import os
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, Variable

from ..imaging.folders import LOOSE, ImageFolder
from ..imaging.labels import recognise
from ..imaging.sdnet import source_photographs, surface_of
from .labelling import CLASSES, CONDITION
from .locations import PHOTOGRAPH
from .moves import LISTED, NAME
from .tables import categorical, objects


def folder_table(folder: ImageFolder, name: str | None = None) -> Table:
    """One row an image. Paths are absolute, so that they survive Concatenate."""
    paths, subfolders = folder.paths, folder.subfolders
    image, image_name = StringVariable("image"), StringVariable(NAME)
    image_name.attributes.update({"origin": str(folder.root), LISTED: str(folder.root)})
    image.attributes.update(image_name.attributes, type="image")
    metas: dict[Variable, Sequence[object] | np.ndarray] = {
        image_name: folder.names,
        image: paths,
    }
    surfaces = {subfolder: surface_of(subfolder) for subfolder in set(subfolders)}
    columns: dict[str, Sequence[str | None]] = {
        "surface": [surfaces[subfolder] for subfolder in subfolders],
        PHOTOGRAPH: source_photographs(folder.names),
        "folder": subfolders if any("/" in subfolder for subfolder in surfaces) else [],
    }
    metas.update(categorical(title, texts) for title, texts in columns.items() if any(texts))

    class_var, y = None, None
    if folder.is_labelled:
        meanings = {subfolder: recognise(subfolder) for subfolder in surfaces}
        if any(meanings.values()) and all(m or s == LOOSE for s, m in meanings.items()):
            class_var, y = categorical(CONDITION, [meanings[s] for s in subfolders], CLASSES)
        else:
            class_var, y = categorical("category", subfolders)

    # Test and Score refuses a table without features, so the size is one.
    sizes = np.full((len(paths), 1), np.nan)
    for row, path in enumerate(paths):
        with suppress(OSError):
            sizes[row] = os.path.getsize(path)
    domain = Domain([ContinuousVariable("size", number_of_decimals=0)], class_var, list(metas))
    table = Table.from_numpy(domain, sizes, y, objects(list(metas.values()), len(paths)))
    table.name = name or folder.root.name
    return table
