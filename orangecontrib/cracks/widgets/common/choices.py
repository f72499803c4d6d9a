"""Combo boxes whose setting is a name, which keeps its meaning when the list changes."""

from collections.abc import Callable, Mapping

from AnyQt.QtWidgets import QComboBox, QWidget


def choice_combo(
    widget: QWidget, setting: str, titles: Mapping[str, str], changed: Callable[[], None]
) -> QComboBox:
    combo = QComboBox()
    for name, title in titles.items():
        combo.addItem(title, name)
    combo.setCurrentIndex(combo.findData(getattr(widget, setting)))

    def chosen() -> None:
        setattr(widget, setting, combo.currentData())
        changed()

    combo.activated.connect(chosen)
    return combo


def column_combo(chosen: Callable[[str], None]) -> QComboBox:
    """For the names of a table's columns, which may be of any length."""
    combo = QComboBox(minimumContentsLength=13)
    combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
    combo.textActivated.connect(chosen)
    return combo


def offer(combo: QComboBox, names: list[str], current: str) -> None:
    """The current choice stays in the list even when the data lacks it."""
    combo.clear()
    combo.addItems(dict.fromkeys([*names, current]))
    combo.setCurrentText(current)
