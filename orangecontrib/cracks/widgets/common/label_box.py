"""Shows what each label is taken to mean, and asks where that is unclear."""

from collections.abc import Callable
from contextlib import suppress

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLabel, QScrollArea, QWidget
from Orange.data import Table
from Orange.widgets import gui

from ...adapters import labelling
from ...errors import CrackError
from ...imaging.labels import CRACKED, IGNORED, SOUND, Meanings, recognise
from .texts import text_label

CHOICES = {"Cracked": CRACKED, "Uncracked": SOUND, "Leave out": IGNORED}
MOST_SHOWN, MOST_UNSCROLLED = 60, 4


class LabelBox:
    """The "Labels" box, with a combo box for the meaning of each label in the data.

    `chosen` is the widget's own setting, and the user's answers are written into it. `unlabelled`
    is the text to show for data without labels.
    """

    def __init__(
        self, parent: QWidget, chosen: dict[str, str], changed: Callable[[], None], unlabelled: str
    ) -> None:
        self.chosen, self._changed, self._unlabelled = chosen, changed, unlabelled
        self.combos: dict[str, QComboBox] = {}
        self._found: dict[str, str | None] = {}
        box = self.box = gui.vBox(parent, "Labels")
        self._note = text_label(box)
        self._scroll = QScrollArea(widgetResizable=True, frameShape=QScrollArea.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        box.layout().addWidget(self._scroll)
        self.rest_button = gui.button(
            box, None, "The Rest Are Uncracked", self._rest_sound, autoDefault=False
        )
        self.set_data(None)

    @property
    def meanings(self) -> dict[str, str]:
        """The meaning of each of the data's labels, except those that are still unclear."""
        return {name: meaning for name, meaning in self._found.items() if meaning}

    def set_enabled(self, enabled: bool) -> None:
        self._scroll.setEnabled(enabled)

    def set_data(self, data: Table | None, inherited: Meanings | None = None) -> None:
        """List the labels in `data`. `inherited` holds meanings that a model remembers."""
        counts: dict[str, int] = {}
        known, note = dict(self.chosen), "No data."
        if data is not None:
            note = "They cannot be read."
            with suppress(CrackError):  # the widget's job reports it
                known = {**labelling.known_meanings(data, inherited), **self.chosen}
                counts = labelling.label_counts(data)
                if not counts:
                    labelling.refuse_title(data)
                note = self._unlabelled
        self._found = {name: known.get(name) or recognise(name) for name in counts}
        rows = QWidget()
        form = QFormLayout(rows)
        form.setContentsMargins(0, 0, 0, 0)
        self.combos = {}
        for name in sorted(counts, key=lambda n: self._found[n] is not None)[:MOST_SHOWN]:
            short = rows.fontMetrics().elidedText(name, Qt.ElideLeft, 120)
            form.addRow(
                QLabel(f"{short} ({counts[name]})", textFormat=Qt.PlainText), self._combo(name)
            )
        self._scroll.setWidget(rows)
        share = min(1, MOST_UNSCROLLED / max(len(self.combos), 1))
        self._scroll.setFixedHeight(int(rows.sizeHint().height() * share))
        bar = self._scroll.verticalScrollBar().sizeHint().width() if share < 1 else 0
        self._scroll.setMinimumWidth(rows.sizeHint().width() + bar)
        self._scroll.setVisible(bool(counts))
        self._note.setText(note)
        self._note.setVisible(not counts)
        self.rest_button.setVisible(None in self._found.values())

    def _combo(self, name: str) -> QComboBox:
        combo = self.combos[name] = QComboBox(placeholderText="Choose…")
        for title, meaning in CHOICES.items():
            combo.addItem(title, meaning)
        combo.setCurrentIndex(combo.findData(self._found[name]))
        combo.activated.connect(lambda: self._choose({name: combo.currentData()}))
        return combo

    def _rest_sound(self) -> None:
        self._choose({name: SOUND for name, meaning in self._found.items() if meaning is None})

    def _choose(self, answers: dict[str, str]) -> None:
        self.chosen.update(answers)
        self._found.update(answers)
        for name, combo in self.combos.items():
            combo.setCurrentIndex(combo.findData(self._found[name]))
        self.rest_button.setVisible(None in self._found.values())
        self._changed()
