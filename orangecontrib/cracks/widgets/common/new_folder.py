"""Asking where an export is to go."""

from pathlib import Path

from AnyQt.QtWidgets import QFileDialog, QWidget

from ...files import unused_name


def ask_for_new_folder(widget: QWidget, name: str) -> Path | None:
    """An unused path with this name, in the folder that the user picks; None if cancelled."""
    parent = QFileDialog.getExistingDirectory(widget, f"Make the Folder '{name}' In")
    return unused_name(Path(parent, name)) if parent else None
