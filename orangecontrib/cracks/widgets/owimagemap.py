"""Image Map: a scatter plot of two numeric columns, with thumbnails in place of points."""

import html
from functools import partial

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtGui import QColor
from AnyQt.QtWidgets import QComboBox, QFormLayout, QLabel
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import locations
from ..adapters.measures import width_variable
from ..exploration.trends import FEWEST, rank_correlation
from ..imaging.labels import CRACKED, SOUND, recognise
from ..progress import Progress
from ..wording import counted
from .common.base import CrackWidget
from .common.choices import column_combo, offer
from .common.gallery import CRACKED_COLOUR, SOUND_COLOUR
from .common.selection import send_selection
from .common.texts import text_label
from .image_map.thumbnail_plot import LARGEST_SIDE, ThumbnailPlot

USUAL_AXES = (("t-SNE-x", "t-SNE-y"), ("MDS-x", "MDS-y"), ("PC1", "PC2"))
NO_FRAME = "(none)"
LEGEND_ROWS = 10
ABOUT_TREND = (
    "Spearman's rank correlation of each image's widest crack with its place, and the 95 % "
    "interval.\n0 is no trend; 1 or −1 is a perfect one."
)


def _images(data: Table, _progress: Progress) -> tuple[list[str], list[str]]:
    return locations.image_paths(data), locations.image_names(data)


def _trend_text(points: np.ndarray, widths: np.ndarray) -> str:
    """The rank correlation of crack width with each axis of `points`, (n, 2), as text."""
    widths = np.where(widths > 0, widths, np.nan)  # uncracked images would give a false trend
    found = {
        name: rank_correlation(axis, widths) for name, axis in zip("xy", points.T, strict=True)
    }
    lines = [
        f"Along {name}: {rho.value:.2f} ({rho.low:.2f} to {rho.high:.2f})"
        for name, rho in found.items()
        if rho
    ]
    if not lines:
        return f"To tell, it takes {FEWEST} images with a measured crack."
    return "\n".join([f"Rank correlation, in {np.isfinite(widths).sum()} images:", *lines])


class OWImageMap(CrackWidget):
    name = "Image Map"
    description = "Place thumbnails at two numeric columns, such as t-SNE's; zoom in to see more."
    icon = "icons/ImageMap.svg"
    priority = 140
    keywords = "image map, scatter, thumbnails, t-sne, pca, crack"
    opening_size = (1040, 660)
    graph_name = "plot.plotItem"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        data = Output("Data", Table)

    class Warning(CrackWidget.Warning):
        missing = Msg("Not shown: {} with no value on an axis.")

    # The column that the user chose for "x", "y" and "frame", used whenever the data has it.
    # Saved workflows store this setting as `wishes`, so the name must stay.
    wishes = Setting({}, schema_only=True)
    side = Setting(56)
    pans = Setting(False)
    auto_commit = Setting(True)
    selection = Setting([], schema_only=True)  # names of images

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.names: list[str] = []
        form = QFormLayout()
        gui.widgetBox(self.controlArea, "Columns", orientation=form)
        self.combos: dict[str, QComboBox] = {}
        for role, title in (("x", "Axis x:"), ("y", "Axis y:"), ("frame", "Frame:")):
            self.combos[role] = column_combo(partial(self.use_column, role))
            form.addRow(title, self.combos[role])
        self.legend = QLabel(textFormat=Qt.RichText)
        form.addRow(self.legend)
        self.trend_box = gui.vBox(self.controlArea, "Do cracks widen along an axis?")
        self.trend_box.setToolTip(ABOUT_TREND)
        self.trend = text_label(self.trend_box)
        self.trend_box.hide()
        gui.hSlider(
            self.controlArea,
            self,
            "side",
            "Thumbnails",
            32,
            LARGEST_SIDE,
            createLabel=False,
            callback=self._restyle,
        )
        box = gui.radioButtons(
            self.controlArea,
            self,
            "pans",
            ["Drag to select", "Drag to pan"],
            box="Mouse (scroll to zoom)",
            callback=self._restyle,
        )
        self.plot = ThumbnailPlot(self)
        self.plot.selection_changed.connect(self._selected)
        self.mainArea.layout().addWidget(self.plot)
        gui.button(box, self, "Show All", self.plot.fit, autoDefault=False)
        gui.rubber(self.controlArea)
        gui.auto_send(self.buttonsArea, self, "auto_commit")
        self._restyle()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = self.located(data)

    def reset(self) -> None:
        self.names = []
        self.plot.set_images([])
        self.legend.clear()
        self.trend.clear()
        self.trend_box.hide()
        for combo in self.combos.values():
            combo.clear()
        self.commit.now()

    def refresh(self) -> None:
        self.begin()
        if (data := self.data) is not None:
            self.run(partial(_images, data), lambda found: self._show(data, *found))

    def _show(self, data: Table, paths: list[str], names: list[str]) -> None:
        columns = (*data.domain.class_vars, *data.domain.metas, *data.domain.attributes)
        numeric = [v.name for v in columns if v.is_continuous and not v.attributes.get("hidden")]
        if len(numeric) < 2:
            self.Error.failed("The data needs two numeric columns. Connect t-SNE or PCA.")
            return
        x, y = next((pair for pair in USUAL_AXES if set(pair) <= set(numeric)), numeric[:2])
        labels = data.domain.class_var
        frame = labels.name if labels is not None and labels.is_discrete else NO_FRAME
        frames = [NO_FRAME, *(v.name for v in columns if v.is_discrete)]
        for role, choices, usual in (
            ("x", numeric, x),
            ("y", numeric, y),
            ("frame", frames, frame),
        ):
            preferred = self.wishes.get(role)
            offer(self.combos[role], choices, preferred if preferred in choices else usual)
        self.names, chosen = names, set(self.selection)
        self.plot.set_images(paths)
        self.plot.selected = np.array([name in chosen for name in names])
        self._place(data)
        self._frame(data)
        self.commit.now()

    def use_column(self, role: str, name: str) -> None:
        """Use the column `name` for `role` ("x", "y" or "frame"), and remember the choice."""
        self.wishes[role] = name
        self.combos[role].setCurrentText(name)
        (self._frame if role == "frame" else self._place)(self.data)

    def _place(self, data: Table) -> None:
        """Position the thumbnails by the chosen x and y columns."""
        x, y = (self.combos[role].currentText() for role in "xy")
        self.plot.points = np.column_stack([data.get_column(x), data.get_column(y)])
        self.plot.plotItem.setLabels(bottom=html.escape(x), left=html.escape(y))
        missing = int((~np.isfinite(self.plot.points)).any(1).sum())
        self.Warning.missing(counted(missing, "image"), shown=missing > 0)
        if width := width_variable(data.domain):
            self.trend.setText(_trend_text(self.plot.points, data.get_column(width)))
            self.trend_box.show()
        self.plot.fit()

    def _frame(self, data: Table) -> None:
        """Colour the thumbnails' frames by the chosen column, and fill in the legend."""
        name, values, colours = self.combos["frame"].currentText(), (), []
        codes = np.full(len(data), -1)
        if name != NO_FRAME:
            variable = data.domain[name]
            values, codes = (
                variable.values,
                np.nan_to_num(data.get_column(name), nan=-1).astype(int),
            )
            colours = [QColor(*colour) for colour in variable.colors.tolist()]
            meanings = [recognise(value) for value in values]
            if meanings in ([CRACKED, SOUND], [SOUND, CRACKED]):
                colours = [CRACKED_COLOUR if m == CRACKED else SOUND_COLOUR for m in meanings]
        self.plot.set_colours(codes, [*colours, QColor("gray")])
        lines = [
            f'<span style="color: {colours[code].name()}">■</span> {html.escape(values[code])}'
            for code in np.unique(codes[codes >= 0])
        ]
        self.legend.setText("<br/>".join(lines[:LEGEND_ROWS] + ["…"] * (len(lines) > LEGEND_ROWS)))

    def _restyle(self) -> None:
        self.plot.side, self.plot.view.pans = self.side, bool(self.pans)
        self.plot.item.update()

    def _selected(self) -> None:
        if self.names:
            self.selection = [self.names[row] for row in np.flatnonzero(self.plot.selected)]
            self.commit.deferred()

    @gui.deferred
    def commit(self) -> None:
        send_selection(self, self.data if self.names else None, np.flatnonzero(self.plot.selected))

    def send_report(self) -> None:
        if self.names:
            self.report_plot()
            self.report_caption(self.legend.text().replace("<br/>", " "))
            if self.trend.text():
                self.report_facts("", {"Crack width": self.trend.text().replace("\n", " ")})
