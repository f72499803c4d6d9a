"""Paths in settings, which stay valid when a workflow is moved together with its files.

A path is saved both as an absolute one and relative to the workflow. On loading, the relative one
is used if it exists.
"""

import os
from contextlib import suppress
from pathlib import Path

from Orange.widgets.widget import OWWidget


def _loaded(widget: OWWidget, stored: dict[str, str]) -> str:
    base = widget.workflowEnv().get("basedir")
    beside = os.path.join(base, stored["relative"]) if base and "relative" in stored else ""
    return os.path.abspath(beside) if os.path.exists(beside) else stored.get("absolute", "")


def _stored(widget: OWWidget, path: str) -> dict[str, str]:
    stored = {"absolute": path} if path else {}
    if path and (base := widget.workflowEnv().get("basedir")):
        with suppress(ValueError):  # on another drive
            stored["relative"] = Path(os.path.relpath(path, base)).as_posix()
    return stored


class SavedPath:
    """A path, `value`, that is saved in the widget's dict setting named `setting`."""

    def __init__(self, widget: OWWidget, setting: str) -> None:
        self._widget, self._setting = widget, setting
        self.value = _loaded(widget, getattr(widget, setting))
        widget.settingsAboutToBePacked.connect(self._pack)

    def _pack(self) -> None:
        setattr(self._widget, self._setting, _stored(self._widget, self.value))


class SavedPaths:
    """A list of paths, `values`, that is saved in the widget's list setting named `setting`."""

    def __init__(self, widget: OWWidget, setting: str) -> None:
        self._widget, self._setting = widget, setting
        self.values = [_loaded(widget, stored) for stored in getattr(widget, setting)]
        widget.settingsAboutToBePacked.connect(self._pack)

    def _pack(self) -> None:
        setattr(self._widget, self._setting, [_stored(self._widget, path) for path in self.values])
