"""A settings handler that lets Orange notice changes inside lists and dicts."""

from copy import deepcopy
from typing import Any

from Orange.widgets.settings import SettingsHandler
from Orange.widgets.widget import OWWidget


class CopyingHandler(SettingsHandler):
    """Deep-copies a widget's settings when they are loaded and saved.

    Orange detects unsaved changes by comparing settings with the objects it last loaded or saved. A
    list or dict changed in place would equal itself, so Orange would close without asking.
    """

    def initialize(self, instance: OWWidget, data: Any = None) -> None:
        super().initialize(instance, data)
        for name in self.provider.settings:
            setattr(instance, name, deepcopy(getattr(instance, name)))

    def pack_data(self, widget: OWWidget) -> dict[str, Any]:
        return deepcopy(super().pack_data(widget))
