"""Paths in settings, which stay valid when a workflow is moved together with its files."""

import os
from contextlib import suppress
from pathlib import Path

from Orange.widgets.widget import OWWidget


class SavedPath:
    """A path, `value`, that is saved in the widget's dict setting named `setting`.

    It is saved both as an absolute path and relative to the workflow. On loading, the relative one
    is used if it exists.
    """

    def __init__(self, widget: OWWidget, setting: str) -> None:
        self._widget, self._setting = widget, setting
        stored = getattr(widget, setting)
        base = widget.workflowEnv().get("basedir")
        beside = os.path.join(base, stored["relative"]) if base and "relative" in stored else ""
        self.value = (
            os.path.abspath(beside) if os.path.exists(beside) else stored.get("absolute", "")
        )
        widget.settingsAboutToBePacked.connect(self._pack)

    def _pack(self) -> None:
        stored = {"absolute": self.value} if self.value else {}
        if self.value and (base := self._widget.workflowEnv().get("basedir")):
            with suppress(ValueError):  # on another drive
                stored["relative"] = Path(os.path.relpath(self.value, base)).as_posix()
        setattr(self._widget, self._setting, stored)
