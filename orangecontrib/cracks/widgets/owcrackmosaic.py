"""Crack Mosaic: an element's overlapping photographs as one view, with each crack counted once."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import QLabel, QTableView, QWidget
from Orange.data import Table
from Orange.widgets.widget import Input, Msg, Output

from ..adapters import measures
from ..imaging.homographies import projected
from ..imaging.reading import decode
from ..progress import Progress, part
from ..reporting.mosaics import MOST_NUMBERED, lines_of, picture_of, total_text
from ..stitching.joining import ALONE, mosaic
from ..stitching.ties import Tie
from ..survey.locating import content_of
from ..survey.mosaics import Mosaic
from ..wording import counted
from .common.layouts import column, splitter
from .common.lines import curve, tag
from .common.matching_widget import MatchingWidget
from .common.photo_pane import PhotoPane, pyramid
from .common.row_table import Row, RowTable
from .common.survey_signal import Survey
from .common.texts import fact_lines, photographs_text, show_count, show_names
from .common.tie_dialog import Choice

WIDTHS_SHOWN = 8  # cracks, the worst
JOINED_COLOUR, APART_COLOUR = "#009E73", "#999999"


class _Picture(NamedTuple):
    levels: list[QImage]
    zoom: float


def _join(survey: Survey, ties: Sequence[Tie], progress: Progress) -> tuple[Survey, Table | None]:
    joined = mosaic(survey, ties, part(progress, 0, 0.95))
    joined.grade_all(part(progress, 0.95, 1))
    return joined, measures.crack_table(measures.photograph_table(joined), joined)


def _picture(survey: Survey, subject: Mosaic | int, progress: Progress) -> _Picture:
    if isinstance(subject, int):
        return _Picture(pyramid(decode(content_of(survey, subject))), 1)
    pixels, zoom = picture_of(subject, survey, progress)
    return _Picture(pyramid(pixels), zoom)


class OWCrackMosaic(MatchingWidget):
    name = "Crack Mosaic"
    description = "Join overlapping photographs into one view, and count each crack once."
    icon = "icons/CrackMosaic.svg"
    priority = 76
    keywords = "crack mosaic, stitch, panorama, overlap, join, total length"
    opening_size = (1250, 640)
    folder_name = "mosaic"

    class Inputs:
        survey = Input("Survey", Survey)

    class Outputs:
        survey = Output("Survey", Survey)
        cracks = Output("Cracks", Table)

    class Information(MatchingWidget.Information):
        apart = Msg("{} in no mosaic.\nSelect one in the list to see why.")

    def __init__(self) -> None:
        super().__init__()
        self.given: Survey | None = None
        self.survey: Survey | None = None
        self._rows: list[tuple[int, Mosaic | None]] = []
        self._shown: _Picture | None = None
        self.list = RowTable({"Photograph": 0, "Mosaic": 13})
        self.list.setSelectionMode(QTableView.SingleSelection)
        self.list.setTextElideMode(Qt.ElideLeft)
        self.view, self.caption = PhotoPane(), QLabel(textFormat=Qt.PlainText, wordWrap=True)
        parts = splitter(Qt.Horizontal, {self.list: 280, self.view: 750})
        self.mainArea.layout().addWidget(column(QWidget(), parts, self.caption))
        self.list.changed.connect(self._show)
        self.loader.loaded.connect(self._show)
        self.refresh()

    @Inputs.survey
    def set_survey(self, survey: Survey | None) -> None:
        self.given = survey

    def reset(self) -> None:
        self._finished((None, None))

    def refresh(self) -> None:
        self.begin()
        if self.given:
            self.run(partial(_join, self.given, list(self.corrections)), self._finished)

    def _finished(self, result: tuple[Survey | None, Table | None]) -> None:
        survey, cracks = result
        self.survey, self._rows = survey, []
        self.loader.use(partial(_picture, survey) if survey else None)
        if survey:
            self._rows = [(index, each) for each in survey.mosaics for index in each.placements]
            self._rows += [(index, None) for index in survey.apart]
            apart = sum(reason != ALONE for reason in survey.apart.values())
            show_count(self.Information.apart, apart)
            show_names(self.Warning.missing, survey.missing_texts())
        self.list.show_rows(len(self._rows), self._row)
        self.list.select([0] if self._rows else [])
        self.summary.setText(fact_lines(self._facts()))
        self._show()
        self.Outputs.survey.send(survey)
        self.Outputs.cracks.send(cracks)

    def _row(self, place: int) -> Row:
        assert self.survey is not None
        index, joined = self._rows[place]
        texts = self.survey.photographs[index].name, joined.name if joined else "apart"
        return texts, JOINED_COLOUR if joined else APART_COLOUR

    def _facts(self) -> dict[str, object]:
        if (survey := self.survey) is None:
            return {}
        return {
            "Mosaics": len(survey.mosaics),
            "Photographs joined": sum(len(each.placements) for each in survey.mosaics),
            "Photographs apart": len(survey.apart),
            "Cracks before": sum(len(photo.cracks) for photo in survey.assessed.values()),
            "Cracks now": sum(1 for _ in survey.cracks()),
        }

    @property
    def _current(self) -> tuple[int, Mosaic | None] | None:
        return next((self._rows[place] for place in self.list.selected), None)

    def _marks(self, survey: Survey, joined: Mosaic, index: int) -> list[Any]:
        outlines = {n: np.vstack([o, o[:1]]) for n, o in joined.outlines(survey.assessed).items()}
        marks = [curve(outlines.values(), "#FFFFFF70", 1), curve([outlines[index]], "#0072B2", 2)]
        rows, middle = survey.whole_cracks[joined], np.vstack(list(outlines.values()))[:, 0].mean()
        for colour in dict.fromkeys(graded.band.colour for _, graded in rows[::-1]):
            alike = (lines_of(joined, *row) for row in rows if row[1].band.colour == colour)
            marks.append(curve((line for lines in alike for line in lines), colour, 2))
        for number, (place, graded) in enumerate(rows[:MOST_NUMBERED], 1):
            (point,) = projected(joined.placements[place], np.array([graded.widest_point]))
            width = survey.assessed[place].width_text(graded, survey.criteria.unit)
            text = f"{number}: {width}" if number <= WIDTHS_SHOWN else str(number)
            marks.append(tag(text, point, to_left=point[0] > middle))
        return marks

    def _words(self, survey: Survey, index: int, joined: Mosaic | None) -> str:
        photo = survey.assessed[index]
        if joined is None:
            return f"{photo.photograph.name} stays apart, as {survey.apart[index]}."
        cracks, scale = counted(len(survey.whole_cracks[joined]), "crack"), photo.scale
        source = f"{scale.mm_per_pixel:.3g} mm per pixel, {scale.source}" if scale else "no scale"
        return (
            f"{joined.name}: {photographs_text(len(joined.placements))}, {cracks}, "
            f"{total_text(joined, survey)} in all. Outlined: {photo.photograph.name} ({source})."
        )

    def _show(self) -> None:
        survey, current, marks, loaded, words = self.survey, self._current, [], None, ""
        if survey and current:
            index, joined = current
            loaded, words = self.loader.get(joined or index), self._words(survey, *current)
            marks = self._marks(survey, joined, index) if joined and loaded else []
        if (picture := loaded if isinstance(loaded, _Picture) else None) is not self._shown:
            self._shown, levels = picture, picture.levels if picture else []
            size = levels[0].size().toSizeF() / picture.zoom if picture else QRectF().size()
            self.view.photograph.set_levels(levels, QRectF(0, 0, size.width(), size.height()))
            self.view.fit()
        self.view.show_layer("marks", marks)
        self.caption.setText(words)
        self.enable_buttons()

    def choices(self) -> tuple[Choice, Choice] | None:
        if not (self.survey and (current := self._current)):
            return None
        survey, (index, _) = self.survey, current
        element = survey.photographs[index].element
        places = [n for n, photo in survey.assessed.items() if photo.photograph.element == element]
        if not (others := [n for n in places if n != index and n not in survey.missing]):
            return None
        return (survey, places, index), (survey, places, min(others, key=lambda n: abs(n - index)))

    def writer(self) -> Callable[[Path, Progress], object] | None:
        from ..reporting.export import export

        return partial(export, self.survey) if self.survey else None

    def send_report(self) -> None:
        if self.survey:
            self.report_facts("", {**self._facts(), "Shown": self.caption.text()})
            self.report_plot(self.view)
