"""What Orange's tables do not say about the spreadsheets that they were read from."""

import gc
import os
import sys

import numpy as np
from Orange.data import Table


def open_sheets(data: Table) -> list[tuple[str, Table]]:
    """The folder and whole table of each file, open in a File widget, that has rows of `data`.

    Predictions gives a model only the table, and Test and Score does so outside Qt's thread, so
    neither the workflow nor Qt can be asked for the widgets. Rows keep their ids on the way.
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
