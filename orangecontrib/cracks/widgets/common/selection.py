"""The two outputs of a view in which images are selected."""

from collections.abc import Sequence

import numpy as np
from Orange.data import Table
from Orange.widgets.utils.annotated_data import lazy_annotated_table
from Orange.widgets.widget import OWWidget
from orangewidget.utils.signals import LazyValue


def send_selection(widget: OWWidget, data: Table | None, rows: Sequence[int] | np.ndarray) -> None:
    """Send `rows` on Selected Data, and all of `data` with a column that marks them on Data."""
    selected = None
    if data and len(rows):  # copying thousands of embeddings can wait until someone wants them
        selected = LazyValue[Table](lambda: data[rows], length=len(rows), domain=data.domain)
    widget.Outputs.selected.send(selected)
    widget.Outputs.data.send(lazy_annotated_table(data, rows) if data else None)
