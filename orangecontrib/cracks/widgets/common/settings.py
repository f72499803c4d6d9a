"""Settings that Orange can tell have changed."""

from copy import deepcopy
from typing import Any

from Orange.widgets.settings import SettingsHandler
from Orange.widgets.widget import OWWidget


class CopyingHandler(SettingsHandler):
    """Orange compares a widget's settings with the very objects that it last loaded or saved.

    A list or dict that was changed in place would equal itself, and be lost without a question.
    """

    def initialize(self, instance: OWWidget, data: Any = None) -> None:
        super().initialize(instance, data)
        for name in self.provider.settings:
            setattr(instance, name, deepcopy(getattr(instance, name)))

    def pack_data(self, widget: OWWidget) -> dict[str, Any]:
        return deepcopy(super().pack_data(widget))
