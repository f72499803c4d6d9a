"""Crack Splitter: training, calibration and test sets that share no source photograph."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QGridLayout, QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import labelling, locations, tables
from ..imaging.splits import PARTS, TRAINING, UNUSED, SplitPlan, split
from ..progress import Progress
from ..wording import counted
from .common.base import CrackWidget
from .common.choices import column_combo, offer
from .common.label_box import LabelBox
from .common.texts import fact_lines, text_label

BY_PHOTOGRAPH, BY_NOTHING = "(source photograph)", "(nothing)"


@dataclass(frozen=True)
class _Split:
    sets: list[Table | None]
    sizes: np.ndarray  # numbers of images, (3, 2): set by (uncracked, cracked)
    unused: int
    groups: int


def _split(data: Table, meanings: dict[str, str], by: str, plan: SplitPlan, _: Progress) -> _Split:
    truth = labelling.training_truth(data, meanings)
    if by == BY_PHOTOGRAPH:
        groups = locations.source_groups(data)
    else:
        groups = [] if by == BY_NOTHING else tables.texts_of(data, data.domain[by])
    parts = split(locations.image_paths(data), truth, groups, plan)
    sets = [data[parts == part] for part in range(len(PARTS))]
    for name, subset in zip(PARTS, sets, strict=True):
        subset.name = f"{data.name} ({name})"
        subset.attributes = {**data.attributes, labelling.MEANINGS: meanings}
    sizes = np.array([[((parts == p) & (truth == c)).sum() for c in (0, 1)] for p in range(3)])
    unused = int((parts == UNUSED).sum())
    return _Split([subset or None for subset in sets], sizes, unused, len(set(groups) - {None}))


class OWCrackSplitter(CrackWidget):
    name = "Crack Splitter"
    description = "Split images into training, calibration and test sets that share no photograph."
    icon = "icons/CrackSplitter.svg"
    priority = 20
    keywords = "crack splitter, sample, train, test, calibration, balance"
    want_main_area = False
    resizing_enabled = False

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        training = Output("Training", Table, default=True)
        calibration = Output("Calibration", Table)
        test = Output("Test", Table)

    class Error(CrackWidget.Error):
        no_column = Msg("The data has no column '{}' to keep apart by.")

    class Warning(CrackWidget.Warning):
        short = Msg("Too few images or photographs: {}.")

    # A split suits one set of images, so the next workflow does not inherit it.
    by_counts = Setting(False, schema_only=True)
    training_share = Setting(50, schema_only=True)
    calibration_share = Setting(20, schema_only=True)
    test_share = Setting(30, schema_only=True)
    training_count = Setting(340, schema_only=True)
    calibration_count = Setting(134, schema_only=True)
    test_count = Setting(205, schema_only=True)
    training_cracks = Setting(-1, schema_only=True)  # -1 means automatic
    all_cracks = Setting(False, schema_only=True)
    balanced = Setting(False, schema_only=True)
    seed = Setting(0, schema_only=True)
    apart_by = Setting(BY_PHOTOGRAPH, schema_only=True)
    meanings = Setting({}, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.result: _Split | None = None
        self.labels = LabelBox(
            self.controlArea, self.meanings, self.refresh, "None: all are taken as uncracked."
        )
        grid = QGridLayout()
        box = gui.radioButtons(
            self.controlArea,
            self,
            "by_counts",
            box="Uncracked images",
            orientation=grid,
            callback=self.refresh,
        )
        for column, part in enumerate(PARTS, 1):
            grid.addWidget(QLabel(part.title()), 0, column, Qt.AlignCenter)
        for row, (title, kind, most) in enumerate(
            (("Shares:", "share", 100), ("Counts:", "count", 10**6)), 1
        ):
            grid.addWidget(gui.appendRadioButton(box, title, addToLayout=False), row, 0)
            for column, part in enumerate(PARTS, 1):
                spin = gui.spin(
                    None,
                    self,
                    f"{part}_{kind}",
                    0,
                    most,
                    callback=self.refresh,
                    alignment=Qt.AlignRight,
                )
                grid.addWidget(spin, row, column)

        box = gui.vBox(self.controlArea, "Options")
        spin = gui.spin(
            box,
            self,
            "training_cracks",
            -1,
            10**6,
            label="Cracks for training:",
            callback=self.refresh,
        )
        spin.setSpecialValueText("Automatic")
        spin.setToolTip("Automatic is a quarter of the cracks, and at most 22.")
        gui.checkBox(
            box, self, "all_cracks", "Give training its full share of cracks", callback=self.refresh
        )
        row_box = gui.hBox(box)
        gui.widgetLabel(row_box, "Keep apart by:")
        self.apart_combo = column_combo(self._keep_apart_by)
        row_box.layout().addWidget(self.apart_combo)
        gui.spin(box, self, "seed", 0, 10**6, label="Seed:", callback=self.refresh)
        gui.checkBox(
            box,
            self,
            "balanced",
            "As many cracked as uncracked in calibration and test",
            callback=self.refresh,
        )
        self.summary = text_label(gui.vBox(self.controlArea, "Sets"))
        self.set_data(None)
        self.refresh()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)
        self.labels.set_data(self.data)
        columns = (*data.domain.metas, *data.domain.variables) if data else ()
        names = [v.name for v in columns if not v.attributes.get("hidden")]
        offer(self.apart_combo, [BY_PHOTOGRAPH, BY_NOTHING, *names], self.apart_by)

    def _keep_apart_by(self, name: str) -> None:
        self.apart_by = name
        self.refresh()

    def _plan(self) -> SplitPlan:
        kind = "count" if self.by_counts else "share"
        training, calibration, test = (getattr(self, f"{part}_{kind}") for part in PARTS)
        cracks = None if self.training_cracks < 0 else self.training_cracks
        sound = training, calibration, test
        return SplitPlan(
            sound, bool(self.by_counts), cracks, self.balanced, self.seed, self.all_cracks
        )

    def reset(self) -> None:
        self._show(None)

    def refresh(self) -> None:
        self.begin()
        for part in PARTS:
            getattr(self.controls, f"{part}_share").setEnabled(not self.by_counts)
            getattr(self.controls, f"{part}_count").setEnabled(bool(self.by_counts))
        self.controls.training_cracks.setEnabled(not self.all_cracks)
        if self.data is None:
            return
        if (
            self.apart_by not in (BY_PHOTOGRAPH, BY_NOTHING)
            and self.apart_by not in self.data.domain
        ):
            self.Error.no_column(self.apart_by)
            return
        self.run(
            partial(_split, self.data, self.labels.meanings, self.apart_by, self._plan()),
            self._finished,
        )

    def _finished(self, result: _Split) -> None:
        plan = self._plan()
        short = [
            f"{part} has {counted(have, 'uncracked image')}"
            for part, have, asked in zip(PARTS, result.sizes[:, 0], plan.sound, strict=True)
            if have < (asked if plan.counts and not plan.balanced else min(asked, 1))
        ]
        if result.sizes[TRAINING, 1] < self.training_cracks and not self.all_cracks:
            short.append(f"training has {counted(result.sizes[TRAINING, 1], 'crack')}")
        self.Warning.short(", ".join(short), shown=bool(short))
        self._show(result)

    def _show(self, result: _Split | None) -> None:
        self.result = result
        self.summary.setText(fact_lines(self._facts()))
        for number, part in enumerate(PARTS):
            getattr(self.Outputs, part).send(result and result.sets[number])

    def _facts(self) -> dict[str, object]:
        if (result := self.result) is None:
            return {}
        facts: dict[str, object] = {
            part.title(): f"{sound} uncracked, {cracked} cracked"
            for part, (sound, cracked) in zip(PARTS, result.sizes, strict=True)
        }
        apart = counted(result.groups, "group") if result.groups else "single images"
        return {**facts, "Unused": result.unused, "Kept apart": apart}

    def send_report(self) -> None:
        self.report_facts("", {**self._facts(), "Groups": self.apart_by, "Seed": self.seed})
