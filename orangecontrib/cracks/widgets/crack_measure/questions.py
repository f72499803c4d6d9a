"""Asking the user for sizes."""

from AnyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QInputDialog,
    QWidget,
)

from ...survey.standards import MM_IN

MOST, DECIMALS = 1e6, 3


def ask_millimetres(parent: QWidget, title: str, question: str, unit: str) -> float | None:
    """A size that is typed in `unit`, in millimetres; None if cancelled."""
    value, given = QInputDialog.getDouble(
        parent, title, question.format(unit), 0, 0, MOST, DECIMALS
    )
    return value * MM_IN[unit] if given else None


def ask_sides(parent: QWidget, unit: str) -> list[float] | None:
    """The two sides of a clicked rectangle, in millimetres; None if cancelled."""
    dialog = QDialog(parent, windowTitle="Scale")
    form, spins = QFormLayout(dialog), []
    for side in ("From the first corner to the second:", "From the second to the third:"):
        spins.append(QDoubleSpinBox(decimals=DECIMALS, maximum=MOST, suffix=f" {unit}"))
        form.addRow(side, spins[-1])
    buttons = QDialogButtonBox(QDialogButtonBox.Ok | QDialogButtonBox.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form.addRow(buttons)
    spins[0].selectAll()
    sides = [spin.value() * MM_IN[unit] for spin in spins] if dialog.exec() else None
    dialog.deleteLater()
    return sides
