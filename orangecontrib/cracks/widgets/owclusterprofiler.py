"""Cluster Profiler: what is in each cluster; naming, marking and cleaning."""

import copy
import html
from functools import partial
from typing import Any

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QFormLayout, QSplitter
from Orange.base import Model
from Orange.data import Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.clusters import (
    Clustered,
    ClusterOutputs,
    cluster_column,
    cluster_outputs,
    clusters_in,
    profile_clusters,
)
from ..adapters.embeddings import focus_of, vectors_of
from ..detection.builtin import FIRST_EDITION
from ..errors import CrackError
from ..exploration.clustering import SAMPLE, Cut, Tree, ward
from ..exploration.notes import Note, blank_note, match_notes
from ..exploration.profiles import CROSS_VALIDATED, IN_SAMPLE
from ..imaging.labels import CRACKED, SOUND
from ..progress import Progress, part
from ..wording import counted
from .cluster_profiler.cluster_table import COLUMNS, MARKS, TYPICAL, ClusterTable
from .common.base import CrackWidget
from .common.choices import choice_combo, column_combo, offer
from .common.figure_table import INTERVAL, figure_label, figure_text, interval_text, table_html
from .common.gallery import Gallery, label_card
from .common.label_box import LabelBox
from .common.texts import text_label

AUTOMATIC, HERE = "(automatic)", "(cluster here)"
HANDFUL = 10  # selecting fewer images than this shows a message that they are too few to map
CUTS = {"top": "Top N:", "height": "Height, %:"}
DISTANCES = {"cosine": "Cosine", "euclidean": "Euclidean"}
SOURCES = {"target": "The data's target", "prediction": "The detector's predictions"}
MODELS = {"condition": "Cracked or not", "cluster": "The cluster"}
FIGURE_HEADINGS = ("In-<br>sample", "Cross-<br>validated", f"<br>{INTERVAL}")
ABOUT_FIGURES = (
    "In-sample, as Gradišar and Dolenc count, an image's own label helps to judge it.\n"
    "Cross-validated, only other photographs' labels do. The interval is for that figure."
)


class OWClusterProfiler(CrackWidget):
    name = "Cluster Profiler"
    description = "See what is in each cluster of images; name it, label it, or drop it as junk."
    icon = "icons/ClusterProfiler.svg"
    priority = 120
    keywords = "cluster profiler, ward, crack, severity, junk, label"
    opening_size = (1260, 690)

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        data = Output("Data", Table)
        clusters = Output("Clusters", Table)
        results = Output("Evaluation Results", Results)
        model = Output("Model", Model, dynamic=False)

    class Warning(CrackWidget.Warning):
        unclear = Msg("The labels are not used. {}")
        unclustered = Msg("{} in no cluster.")

    class Information(CrackWidget.Information):
        sampled = Msg(
            f"A sample of {SAMPLE:,} was clustered; the other images joined their nearest."
        )
        small = Msg(
            "Only {} selected: too few to map.\n"
            "PCA and t-SNE fail on a handful, and need about a hundred to show a pattern. "
            "Hold Ctrl or Shift to select more clusters."
        )
        unmatched = Msg(
            "{} that you named or marked earlier cannot be found now.\n"
            "Names and marks are kept, and return if you cluster the same images as before."
        )

    settings_version = 2
    column = Setting(AUTOMATIC, schema_only=True)
    cut = Setting("top")
    top_n = Setting(20)
    height_percent = Setting(5.0)
    distance = Setting("cosine")
    label_source = Setting("target", schema_only=True)
    model_predicts = Setting("condition")
    auto_commit = Setting(True)
    meanings = Setting({}, schema_only=True)
    saved_notes = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.found: Clustered | None = None
        self.notes: dict[int, Note] = {}
        self._trees: dict[str, Tree] = {}
        self._hashes: list[str] = []

        form = QFormLayout()
        gui.widgetBox(self.controlArea, "Clusters", orientation=form)
        self.column_combo = column_combo(self._use_column)
        self.cut_combo = choice_combo(self, "cut", CUTS, self.refresh)
        amount = gui.hBox(None)
        gui.spin(amount, self, "top_n", 1, 5000, callback=self.refresh)
        gui.doubleSpin(amount, self, "height_percent", 0, 100, 1, decimals=1, callback=self.refresh)
        form.addRow("Column:", self.column_combo)
        form.addRow(self.cut_combo, amount)
        form.addRow("Distance:", choice_combo(self, "distance", DISTANCES, self.refresh))
        self.model_combo = choice_combo(self, "model_predicts", MODELS, self.commit.deferred)
        form.addRow("Model predicts:", self.model_combo)
        self.labels = LabelBox(self.controlArea, self.meanings, self.refresh, "None.")
        self.source_combo = choice_combo(self, "label_source", SOURCES, self.refresh)
        self.labels.box.layout().insertWidget(0, self.source_combo)
        self.figures = figure_label(ABOUT_FIGURES)
        gui.vBox(self.controlArea, "Cracked against uncracked").layout().addWidget(self.figures)
        gui.rubber(self.controlArea)
        gui.auto_send(self.buttonsArea, self, "auto_commit")

        row = gui.hBox(self.mainArea)
        gui.widgetLabel(row, "Mark:")
        for mark, title in (*((m, t) for m, (t, _) in MARKS.items()), (None, "none")):
            gui.toolButton(row, self, title.title(), lambda *_, m=mark: self.mark(m))
        gui.rubber(row)
        self.majority_button = gui.toolButton(
            row, self, "Mark Rest by Labels", self.mark_by_majority
        )
        self.majority_button.setToolTip(
            "Mark each unmarked cluster with the label that most of its images have."
        )
        self.table, self.gallery = ClusterTable(self), Gallery(self, 80)
        self.table.selection_changed.connect(self._selected)
        self.table.clusters.renamed.connect(
            lambda cluster, name: self._note({cluster: name}, "name")
        )
        self.gallery.setSelectionMode(Gallery.NoSelection)
        self.gallery.setMinimumHeight(115)
        below = gui.vBox(None)
        text_label(
            below, "The selected clusters, from typical to odd. Double-click a name to change it."
        )
        below.layout().addWidget(self.gallery)
        splitter = QSplitter(Qt.Vertical)
        splitter.addWidget(self.table)
        splitter.addWidget(below)
        splitter.setSizes([430, 150])
        self.mainArea.layout().addWidget(splitter, 1)
        self.set_data(None)
        self.refresh()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version == 1:
            for note in settings.get("saved_notes", []):
                note.setdefault("edition", FIRST_EDITION)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self._trees, self._hashes = self.located(data), {}, []
        self.labels.set_data(self.data)
        columns = (*data.domain.metas, *data.domain.variables) if data else ()
        offer(
            self.column_combo,
            [AUTOMATIC, HERE, *(v.name for v in columns if v.is_discrete)],
            self.column,
        )

    def _use_column(self, name: str) -> None:
        self.column = name
        self.refresh()

    def reset(self) -> None:
        self._show(None)

    def refresh(self) -> None:
        self.begin()
        data, variable, trees, distance = self.data, None, self._trees, self.distance
        if data is not None and self.column == AUTOMATIC:
            variable = cluster_column(data.domain)
        elif data is not None and self.column != HERE:
            if self.column not in data.domain or not data.domain[self.column].is_discrete:
                self.Error.failed(f"The data has no categorical column '{self.column}'.")
                return
            variable = data.domain[self.column]
        self.cut_combo.setEnabled(variable is None)
        self.labels.set_enabled(self.label_source == "target")
        for spin, kind in ((self.controls.top_n, "top"), (self.controls.height_percent, "height")):
            spin.setHidden(self.cut != kind)
            spin.setEnabled(variable is None)
        if data is None:
            return
        cut = Cut(self.top_n, self.height_percent if self.cut == "height" else None)
        hashes = self._hashes
        meanings, predicted = self.labels.meanings, self.label_source == "prediction"

        def job(progress: Progress) -> Clustered:
            if variable is not None:
                clusters, titles = clusters_in(data, variable)
            else:
                if (vectors := vectors_of(data)).shape[1] < 2:
                    raise CrackError(
                        "The data has no embeddings or clusters. Connect Crack Embedder."
                    )
                if distance not in trees:  # another cut of the same tree costs nothing
                    trees[distance] = ward(vectors, distance, part(progress, 0, 0.85))
                clusters = trees[distance].cut(cut)
                titles = [f"C{number + 1}" for number in range(clusters.max() + 1)]
            return profile_clusters(
                data,
                clusters,
                titles,
                distance,
                meanings,
                predicted,
                hashes,
                part(progress, 0.85, 1),
            )

        self.run(job, self._show)

    def _show(self, found: Clustered | None) -> None:
        self.found = found
        self.notes = (
            match_notes(self.saved_notes, found.names, found.clusters, found.edition)
            if found
            else {}
        )
        self._record_edition_in_notes()
        self.table.show_clusters(found, self.notes)
        self.gallery.use_plain_thumbnails()
        self.figures.setText(self._figures_html())
        self.majority_button.setEnabled(found is not None and not np.isnan(found.truth).all())
        self._fill_gallery()
        if found is None:
            self._send(None)
            return
        applied = {id(note) for note in self.notes.values()}
        names = set(found.names)  # notes that share no image with this data are not reported
        unmatched = sum(
            id(note) not in applied and not names.isdisjoint(note["members"])
            for note in self.saved_notes
            if note.get("name") or note.get("mark")
        )
        left_out, tree = int((found.clusters < 0).sum()), self._trees.get(self.distance)
        self.Warning.unclear(found.unclear, shown=bool(found.unclear))
        self.Warning.unclustered(counted(left_out, "image is", "images are"), shown=left_out > 0)
        if found.separation:
            self.show_shortage(found.separation.cracked)
        used = int((~np.isnan(found.truth)).sum()) - found.seen
        self.show_seen(found.seen, used, focus_of(found.data.domain))
        self.Information.unmatched(counted(unmatched, "cluster"), shown=unmatched > 0)
        self.Information.sampled(shown=self.cut_combo.isEnabled() and not (tree and tree.exact))
        self.commit.now()

    def _record_edition_in_notes(self) -> None:
        """Record in each note the edition of the built-in weights that its cluster came from."""
        if self.found and (edition := self.found.edition):
            for note in self.notes.values():
                note["edition"] = edition

    def _figures_html(self) -> str:
        if self.found is None or self.found.separation is None:
            return "Needs labelled images of both kinds."
        found = self.found.separation.estimates()
        rows = (
            (
                name,
                figure_text(name, found[IN_SAMPLE][name].value),
                figure_text(name, estimate.value),
                interval_text(name, estimate),
            )
            for name, estimate in found[CROSS_VALIDATED].items()
        )
        note = "Agreement with predictions only." if self.found.predicted else ""
        return note + table_html(FIGURE_HEADINGS, rows)

    def _fill_gallery(self) -> None:
        if (found := self.found) is None:
            self.gallery.show_rows([])
            return
        rows = [
            row for c in self.table.selected_clusters() for row in found.profiles[c].rows.tolist()
        ]
        self.gallery.show_rows(rows, lambda row: label_card(found.paths[row], found.truth[row]))

    def _note(self, values: dict[int, object], field: str) -> None:
        """Set `field` in the note of each cluster in `values`, and drop notes that become empty."""
        if self.found is None:
            return
        for cluster, value in values.items():
            if cluster not in self.notes:
                self.notes[cluster] = blank_note(
                    self.found.names, self.found.profiles[cluster].rows
                )
                self.saved_notes.append(self.notes[cluster])
            self.notes[cluster][field] = value
        self._record_edition_in_notes()
        # Notes on other clusterings are kept, in case the user goes back to one.
        self.saved_notes = [
            n for n in self.saved_notes if any(map(n.get, ("name", "mark", "selected")))
        ]
        kept = set(map(id, self.saved_notes))
        for cluster in [c for c, note in self.notes.items() if id(note) not in kept]:
            del self.notes[cluster]
        self.table.viewport().update()
        self.commit.deferred()

    def _selected(self) -> None:
        for note in self.saved_notes:
            note.pop("selected", None)
        self._fill_gallery()
        self._note(dict.fromkeys(self.table.selected_clusters(), True), "selected")

    def mark(self, mark: str | None) -> None:
        """Give the selected clusters this mark, a key of `MARKS`; None removes their marks."""
        self._note(dict.fromkeys(self.table.selected_clusters(), mark), "mark")

    def mark_by_majority(self) -> None:
        """Mark each unmarked cluster with its images' commonest label. A tie counts as cracked."""
        shares = enumerate(
            profile.crack_share for profile in (self.found.profiles if self.found else [])
        )
        unmarked = ((c, s) for c, s in shares if s == s and not self.notes.get(c, {}).get("mark"))
        self._note({c: CRACKED if share >= 0.5 else SOUND for c, share in unmarked}, "mark")

    @gui.deferred
    def commit(self) -> None:
        if self.found is not None:
            choices = (
                copy.deepcopy(self.notes),
                self.table.selected_clusters(),
                self.model_predicts == "cluster",
            )
            self.run(partial(cluster_outputs, self.found, *choices), self._send)

    def _send(self, outputs: ClusterOutputs | None) -> None:
        count = len(outputs.selected or ()) if outputs else 0
        self.Information.small(counted(count, "image is", "images are"), shown=0 < count < HANDFUL)
        for name in ("selected", "data", "clusters", "results", "model"):
            getattr(self.Outputs, name).send(outputs and getattr(outputs, name))

    def send_report(self) -> None:
        if self.found is None:
            return
        model = self.table.clusters
        self.report_raw("Cracked against uncracked", self._figures_html())
        shown = [column for column in range(TYPICAL) if not self.table.isColumnHidden(column)]
        rows = [[html.escape(model.text(c, column)) for column in shown] for c in model.order]
        self.report_table("Clusters", [[COLUMNS[c] for c in shown], *rows], header_rows=1)
