"""A settings handler that lets Orange notice changes inside lists and dicts."""

from copy import deepcopy
from typing import Any

from Orange.widgets.settings import SettingsHandler
from Orange.widgets.widget import OWWidget


def _unshared(value: Any) -> Any:
    """A deep copy in which no list occurs twice. Orange would save such settings as a pickle."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_unshared, value))
    return value if isinstance(value, int | float | str) else deepcopy(value)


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
        return _unshared(super().pack_data(widget))
