"""Combo boxes whose setting is a name, which keeps its meaning when the list changes."""

from collections.abc import Callable, Mapping

from AnyQt.QtWidgets import QComboBox, QWidget


def choice_combo(
    widget: QWidget, setting: str, titles: Mapping[str, str], changed: Callable[[], None]
) -> QComboBox:
    """A combo box that shows the values of `titles` and stores the chosen key in `setting`."""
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
    """An empty combo box for column names, which does not widen to fit long ones."""
    combo = QComboBox(minimumContentsLength=13)
    combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
    combo.textActivated.connect(chosen)
    return combo


def offer(combo: QComboBox, names: list[str], current: str) -> None:
    """Fill the combo box with `names` and select `current`, which is added if it is missing."""
    combo.clear()
    combo.addItems(dict.fromkeys([*names, current]))
    combo.setCurrentText(current)
