"""Finding the spreadsheet that a table was read from, which Orange's tables do not record."""

import gc
import os
import sys

import numpy as np
from Orange.data import Table


def open_sheets(data: Table) -> list[tuple[str, Table]]:
    """The folder and whole table of each file, open in a File widget, that has rows of `data`.

    The widgets are found through the garbage collector. Predictions gives a model only the table,
    and Test and Score does so outside Qt's thread, so neither the workflow nor Qt can be asked.
    Rows are matched by their ids, which they keep from widget to widget.
    """
    module = sys.modules.get("Orange.widgets.data.owfile")
    if module is None:
        return []
    kind = module.OWFile
    widgets = [vars(thing) for thing in gc.get_objects() if issubclass(type(thing), kind)]
    files = ((widget.get("loaded_file"), widget.get("data")) for widget in widgets)
    return [
        (os.path.dirname(file), sheet)
        for file, sheet in files
        if file and sheet is not None and np.isin(data.ids, sheet.ids).any()
    ]
