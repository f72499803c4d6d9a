"""Crack Images: a folder of photographs, or the generated sample, as a table."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from AnyQt.QtWidgets import QFileDialog, QStyle
from Orange.data import ContinuousVariable, Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ..adapters import labelling, locations, tables
from ..adapters.folders import folder_table
from ..adapters.measures import SCALE
from ..imaging.folders import find_images
from ..imaging.reading import Skipped
from ..progress import Progress, part
from .common.base import CrackWidget
from .common.choices import choice_combo
from .common.paths import SavedPath
from .common.texts import fact_lines, text_label

SAMPLES = {
    "tiles": "Labelled tiles",
    "photographs": "Whole photographs of a bridge",
    "ivy": "A wall with stems of ivy",
    "first-visit": "A wall with a scale card",
    "second-visit": "That wall a year later",
}
SAMPLE_NOTE = "These images are generated, not photographs: figures on them prove nothing."


def _load(folder: str | None, sample: str, progress: Progress) -> tuple[Table, list[Skipped]]:
    """The table of the images in `folder`, and the broken links among them.

    If `folder` is None, the generated `sample` is loaded.
    """
    if folder is None:
        from ..synthetic.ivy_wall import ivy_folder
        from ..synthetic.sample_site import MM_PER_PIXEL, site_folder
        from ..synthetic.samples import sample_folder
        from ..synthetic.two_visits import visit_folder

        scaled = {"photographs": site_folder, "ivy": ivy_folder}
        unscaled: dict[str, Callable[[Progress], Path]] = {
            "tiles": sample_folder,
            "first-visit": partial(visit_folder, 0),
            "second-visit": partial(visit_folder, 1),
        }
        found = find_images((unscaled.get(sample) or scaled[sample])(part(progress, 0, 0.95)))
        table = folder_table(found, "generated concrete")
        scales = {ContinuousVariable(SCALE): [MM_PER_PIXEL] * len(table)}
        return table if sample in unscaled else tables.with_metas(table, scales), []
    found = find_images(folder, progress)
    return folder_table(found), found.broken_links()


class OWCrackImages(CrackWidget):
    name = "Crack Images"
    description = "Load a folder of photographs of concrete, or a generated sample."
    icon = "icons/CrackImages.svg"
    priority = 10
    keywords = "crack images, import, folder, photographs, sdnet, metu"
    want_main_area = False
    resizing_enabled = False

    class Outputs:
        data = Output("Data", Table)

    class Information(CrackWidget.Information):
        generated = Msg(SAMPLE_NOTE)

    use_folder = Setting(False, schema_only=True)
    sample = Setting("tiles", schema_only=True)
    folder = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.path = SavedPath(self, "folder")
        self.data: Table | None = None
        source = gui.radioButtons(
            self.controlArea, self, "use_folder", box="Source", callback=self.refresh
        )
        gui.appendRadioButton(source, "Generated sample")
        self.sample_combo = choice_combo(self, "sample", SAMPLES, self._sample_chosen)
        gui.indentedBox(source).layout().addWidget(self.sample_combo)
        gui.appendRadioButton(source, "Folder (sub-folders are labels or elements)")
        self.browse_button = gui.button(
            gui.indentedBox(source), self, "", self.browse, autoDefault=False
        )
        self.browse_button.setIcon(self.style().standardIcon(QStyle.SP_DirOpenIcon))
        self.summary = text_label(gui.vBox(self.controlArea, "Images"))
        self.summary.setMinimumWidth(320)
        self.refresh()

    def _sample_chosen(self) -> None:
        self.use_folder = False
        self.refresh()

    def browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of Images", self.path.value):
            self.open_folder(folder)

    def open_folder(self, folder: str) -> None:
        self.path.value, self.use_folder = folder, True
        self.refresh()

    def reset(self) -> None:
        self.data = None
        self.summary.setText("None.")
        self.Outputs.data.send(None)

    def refresh(self) -> None:
        self.begin()
        shown = self.path.value if len(self.path.value) < 40 else "…" + self.path.value[-38:]
        self.browse_button.setText(shown.replace("&", "&&") or "Choose a Folder…")
        if not self.use_folder or self.path.value:
            folder = self.path.value if self.use_folder else None
            self.run(partial(_load, folder, self.sample), self._finished)

    def _finished(self, loaded: tuple[Table, list[Skipped]]) -> None:
        self.data, broken_links = loaded
        self.show_skipped(broken_links)
        self.summary.setText(fact_lines(self._facts()))
        self.Information.generated(shown=not self.use_folder)
        self.Outputs.data.send(self.data)

    def _facts(self) -> dict[str, object]:
        if self.data is None:
            return {}
        counts = labelling.label_counts(self.data)
        labels = [f"{count} {name}" for name, count in list(counts.items())[:6]]
        if len(counts) > 6:
            labels.append("…")
        if counts and (unlabelled := len(self.data) - sum(counts.values())):
            labels.append(f"{unlabelled} unlabelled")
        facts: dict[str, object] = {"Images": len(self.data), "Labels": ", ".join(labels) or "none"}
        if "surface" in self.data.domain:
            facts["Surfaces"] = ", ".join(self.data.domain["surface"].values)
        if locations.PHOTOGRAPH in self.data.domain:
            facts["Source photographs"] = len(self.data.domain[locations.PHOTOGRAPH].values)
        return facts

    def send_report(self) -> None:
        source = self.path.value if self.use_folder else SAMPLE_NOTE
        self.report_facts("", {"Source": source, **self._facts()})
