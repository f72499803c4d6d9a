"""Label Audit: finds likely wrong labels and duplicates, for the user to keep, flip or drop."""

from functools import partial

import numpy as np
from AnyQt.QtCore import QRect, Qt
from AnyQt.QtGui import QKeySequence, QPainter, QPaintEvent
from AnyQt.QtWidgets import QShortcut, QWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.audits import DROP, KEEP, Audited, audit_outputs, audit_table
from ..imaging.labels import CRACKED, SOUND, TRUTH
from .common.base import CrackWidget
from .common.choices import choice_combo
from .common.gallery import LABELS, Card, Gallery, label_card, paint_thumbnail
from .common.label_box import LabelBox
from .common.pictures import PictureLoader, plain_thumbnail
from .common.texts import fact_lines, text_label

LISTS = {
    "suspects": "Likely wrong labels",
    "ranked": "All, by suspicion",
    "copies": "Duplicates",
    "conflicts": "Duplicates that disagree",
    "decided": "Decided",
}
NAMES: dict[float, str] = {1: CRACKED, 0: SOUND}
NEIGHBOURS_SHOWN = 9
LARGE = 768


class _Picture(QWidget):
    def __init__(self) -> None:
        super().__init__(minimumWidth=200, minimumHeight=200)
        self.card: Card | None = None
        self.loader = PictureLoader(self, most=4)
        self.loader.loaded.connect(self.update)

    def paintEvent(self, _event: QPaintEvent) -> None:
        if self.card:
            box = QRect(3, 3, self.width() - 6, self.height() - 6)
            paint_thumbnail(QPainter(self), box, self.loader.get(self.card.path), self.card.frame)


class OWLabelAudit(CrackWidget):
    name = "Label Audit"
    description = "Find likely wrong labels and duplicate images; keep, flip or drop each."
    icon = "icons/LabelAudit.svg"
    priority = 130
    keywords = "label audit, mislabelled, duplicates, clean, crack"
    opening_size = (1080, 660)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        suspects = Output("Suspects", Table)
        corrected = Output("Corrected Data", Table, default=True)

    class Warning(CrackWidget.Warning):
        unjudged = Msg("Only duplicates were looked for, not wrong labels. {}")

    class Information(CrackWidget.Information):
        circular = Msg(
            "Every label is what the detector predicts.\n"
            "Its own embeddings cannot show where it is wrong. If the labels came from it, "
            "choose another network in Crack Embedder, or check the images nearest the threshold."
        )

    shown = Setting("suspects", schema_only=True)
    auto_commit = Setting(True)
    meanings = Setting({}, schema_only=True)
    decisions = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.found: Audited | None = None
        box = gui.vBox(self.controlArea, "Show")
        self.list_combo = choice_combo(self, "shown", LISTS, self._fill_list)
        box.layout().addWidget(self.list_combo)
        self.summary = text_label(box)
        box = gui.vBox(self.controlArea, "Decide")
        for key, title, action in (
            ("K", "Keep the Label", "keep"),
            ("F", "Flip the Label", "flip"),
            ("D", "Drop the Image", "drop"),
            ("U", "Undo the Decision", "undecide"),
        ):
            button = gui.button(
                box,
                self,
                f"{title} ({key})",
                lambda *_, a=action: self.decide(a),
                autoDefault=False,
            )
            # A button's own shortcut acts late, and would lose a quick second key.
            QShortcut(QKeySequence(key), self, button.click)
            button.setFocusPolicy(Qt.NoFocus)
        text_label(box, "Your files are never changed.")
        self.labels = LabelBox(self.controlArea, self.meanings, self.refresh, "None.")
        gui.rubber(self.controlArea)
        gui.auto_send(self.buttonsArea, self, "auto_commit")

        top = gui.hBox(self.mainArea, stretch=3)
        left, right = gui.vBox(top, stretch=1), gui.vBox(top, stretch=1)
        self.caption, self.picture = text_label(left), _Picture()
        left.layout().addWidget(self.picture, 1)
        text_label(right, "Its copies, then its nearest neighbours")
        self.neighbours = Gallery(self, 104)
        self.neighbours.setSelectionMode(Gallery.NoSelection)
        self.neighbours.setFocusPolicy(Qt.NoFocus)
        right.layout().addWidget(self.neighbours)
        self.gallery = Gallery(self, 96)
        self.gallery.current_changed.connect(self._show_current)
        self.mainArea.layout().addWidget(self.gallery, 1)
        self.refresh()
        self.gallery.setFocus()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)
        self.labels.set_data(self.data)

    def reset(self) -> None:
        self.found = None
        self._fill_list()
        self._send((None, None))

    def refresh(self) -> None:
        self.begin()
        if self.data is not None:
            self.run(partial(audit_table, self.data, self.labels.meanings), self._finished)

    def _finished(self, found: Audited) -> None:
        self.found = found
        self.show_skipped(found.audit.duplicates.skipped)
        self.Warning.unjudged(found.audit.unjudged, shown=bool(found.audit.unjudged))
        self.Information.circular(shown=found.is_circular)
        self.gallery.use_plain_thumbnails()
        self.neighbours.use_plain_thumbnails()
        self.picture.loader.use(plain_thumbnail(LARGE))
        self._fill_list()
        self.commit.now()

    def _facts(self) -> dict[str, object]:
        if (found := self.found) is None:
            return {}
        return {
            "Images": len(found.paths),
            "Suspects": len(found.suspects()),
            "With a duplicate": int((found.audit.duplicates.groups >= 0).sum()),
            "Of those, disagreeing": int(found.audit.conflicting.sum()),
            "Decided": len(found.decided(self.decisions)),
        }

    def _fill_list(self) -> None:
        rows = np.empty(0, int)
        if found := self.found:
            groups = found.audit.duplicates.groups
            copies = np.argsort(groups, kind="stable")[(groups < 0).sum() :]
            rows = {
                "suspects": found.suspects(),
                "ranked": found.audit.ranked,
                "copies": copies,
                "conflicts": copies[found.audit.conflicting[copies]],
                "decided": np.array(list(found.decided(self.decisions)), int),
            }[self.shown]
        self.summary.setText(fact_lines(self._facts()))
        self.gallery.show_rows(rows.tolist(), self._card, rows[:1].tolist())
        self.gallery.setFocus()

    def _card(self, row: int) -> Card:
        assert self.found is not None
        path, truth = self.found.paths[row], self.found.truth[row]
        decision = self.found.decision(row, self.decisions)
        if decision is None:
            return label_card(path, truth)
        if decision == DROP:
            return Card(path, "✗ dropped")
        now = TRUTH.get(decision, truth)
        return label_card(path, now, "✓" if decision == KEEP or now == truth else "→")

    def _show_current(self) -> None:
        row, found = self.gallery.current_row(), self.found
        self.picture.card = None if row is None else self._card(row)
        self.picture.update()
        if row is None or found is None:
            self.caption.setText("There is nothing in this list." if found else "")
            self.neighbours.show_rows([])
            return
        label, suspicion = LABELS.get(found.truth[row]), found.audit.suspicion[row]
        facts = [f"labelled {label[0]}" if label else "unlabelled"]
        facts += [] if np.isnan(suspicion) else [f"suspicion {suspicion:.0%}"]
        self.caption.setText(f"{found.names[row]}: {', '.join(facts)}")
        groups = found.audit.duplicates.groups
        copies = np.flatnonzero((groups == groups[row]) & (groups >= 0)).tolist()
        rows = [r for r in copies if r != row] + found.audit.neighbours.get(row, [])[
            :NEIGHBOURS_SHOWN
        ]

        def card(other: int) -> Card:
            shown = self._card(other)
            return shown._replace(caption=f"copy: {shown.caption}") if other in copies else shown

        self.neighbours.show_rows(rows, card)

    def decide(self, action: str) -> None:
        """Apply "keep", "flip", "drop" or "undecide" to the selected images.

        Except after "undecide", the next image is then shown.
        """
        if (found := self.found) is None:
            return
        for row in self.gallery.selected_rows():
            truth = found.truth[row]
            choices = {"keep": NAMES.get(truth, KEEP), "flip": NAMES.get(1 - truth), "drop": DROP}
            if decision := choices.get(action):
                self.decisions[found.keys(row)[0]] = decision
            elif action == "undecide":
                for key in found.keys(row):
                    self.decisions.pop(key, None)
        following = self.gallery.cards.index(self.gallery.currentIndex().row() + 1)
        if action != "undecide" and following.isValid():
            self.gallery.setCurrentIndex(following)
        self.gallery.viewport().update()
        self._show_current()
        self.summary.setText(fact_lines(self._facts()))
        self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        if self.found is not None:
            self.run(partial(audit_outputs, self.found, dict(self.decisions)), self._send)

    def _send(self, outputs: tuple[Table | None, Table | None]) -> None:
        self.Outputs.suspects.send(outputs[0])
        self.Outputs.corrected.send(outputs[1])

    def send_report(self) -> None:
        if found := self.found:
            self.report_facts("", self._facts())
            decided = found.decided(self.decisions)
            self.report_facts(
                "Decisions", {found.names[row]: decision for row, decision in decided.items()}
            )
