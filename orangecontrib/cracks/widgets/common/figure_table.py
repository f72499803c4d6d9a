"""Figures and their confidence intervals as a table in a label or a report."""

from collections.abc import Iterable, Mapping, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel

from ...detection.intervals import Estimate
from ...detection.metrics import AUC, YOUDEN
from .texts import percent

INTERVAL = "95% interval"
ABOUT_INTERVALS = (
    "An interval holds the values that fit these images, with 95% confidence.\n"
    "It takes them as independent: for tiles of a few photographs it is too narrow."
)


def figure_label(about: str = "") -> QLabel:
    """An empty label for a table of figures, whose tooltip is `about` and a note on intervals."""
    return QLabel(textFormat=Qt.RichText, toolTip=f"{about}\n{ABOUT_INTERVALS}".strip())


def figure_text(name: str, value: float) -> str:
    """The figure `name` as text: AUC and Youden's J to three decimals, others as a percentage."""
    return f"{value:.3f}" if name in (AUC, YOUDEN) and value == value else percent(value)


def interval_text(name: str, estimate: Estimate) -> str:
    """The confidence interval as "low to high"; empty if it is undefined."""
    if estimate.low != estimate.low:
        return ""
    return f"{figure_text(name, estimate.low)} to {figure_text(name, estimate.high)}"


def table_html(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """An HTML table in which each row is a name followed by one cell for each heading.

    The texts are not escaped.
    """

    def line(tag: str, name: str, *cells: str) -> str:
        figures = "".join(
            f'<{tag} align="right" style="padding-left: 8px">{cell}</{tag}>' for cell in cells
        )
        return f"<tr><td>{name}</td>{figures}</tr>"

    lines = "".join(line("td", *row) for row in rows)
    return f'<table cellspacing="3">{line("th", "", *headings)}{lines}</table>'


def estimates_html(estimates: Mapping[str, Estimate]) -> str:
    """An HTML table with each figure's name, value and confidence interval."""
    rows = ((n, figure_text(n, e.value), interval_text(n, e)) for n, e in estimates.items())
    return table_html(("", INTERVAL), rows)
