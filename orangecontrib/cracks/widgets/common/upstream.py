"""What a widget learns from the widgets around it, which its inputs do not say."""

import os
from typing import Any

from Orange.data import Table
from Orange.widgets.widget import OWWidget

from ...adapters.locations import with_origin


def _workflow_of(widget: OWWidget) -> Any:
    manager = widget.signalManager
    return manager.workflow() if hasattr(manager, "workflow") else None


def widgets_with(widget: OWWidget) -> list[OWWidget]:
    """All the widgets in this widget's workflow, itself included."""
    if (workflow := _workflow_of(widget)) is None:
        return [widget]
    return [workflow.widget_for_node(node) for node in workflow.nodes]


def links_into(widget: OWWidget) -> list[Any]:
    """The enabled links that end at this widget; empty if it is in no workflow."""
    if (workflow := _workflow_of(widget)) is None:
        return []
    return [
        k for k in workflow.links if k.enabled and workflow.widget_for_node(k.sink_node) is widget
    ]


def _file_of(widget: OWWidget) -> str:
    """The path that a File or CSV File Import widget has loaded; empty for other widgets."""
    item = widget.current_item() if type(widget).__name__ == "OWCSVFileImport" else None
    return item.path() if item else getattr(widget, "loaded_file", "")


def located(widget: OWWidget, data: Table | None) -> Table | None:
    """`data` with the folder that its relative image paths start from; None if it is empty.

    Paths in a spreadsheet are relative to the spreadsheet's folder. The table does not record that
    folder, so it is taken from the widget upstream that read the file.
    """
    if not data:
        return None
    folders = set()
    for link in (k for k in links_into(widget) if k.sink_channel.name != "Model"):
        workflow = widget.signalManager.workflow()
        for node in (link.source_node, *workflow.upstream_nodes(link.source_node)):
            file = _file_of(workflow.widget_for_node(node))
            folders |= {os.path.dirname(file)} if file else set()
    return with_origin(data, folders.pop() if len(folders) == 1 else "")
