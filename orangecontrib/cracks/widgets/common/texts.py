"""Facts and figures as text in a widget."""

from collections.abc import Mapping, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel, QWidget
from Orange.widgets.widget import Msg

from ...wording import counted

MOST_LISTED = 20


def text_label(parent: QWidget, text: str = "") -> QLabel:
    """Add a wrapping label to `parent`. It shows plain text, so no name is read as HTML."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText)
    parent.layout().addWidget(label)
    return label


def fact_lines(facts: Mapping[str, object]) -> str:
    """One "name: value" line for each fact, or "None." if there are none."""
    return "\n".join(f"{name}: {value}" for name, value in facts.items()) or "None."


def percent(share: float) -> str:
    """A share from 0 to 1 as a percentage, such as "12.5%"; a dash for NaN."""
    return "–" if share != share else f"{share:.1%}"


def photographs_text(count: int) -> str:
    return counted(count, "photograph")


def listed(lines: Sequence[str]) -> str:
    """The first of these lines, for a message's details."""
    return "\n".join([*lines[:MOST_LISTED], *["…"] * (len(lines) > MOST_LISTED)])


def show_count(message: Msg, photographs: int) -> None:
    """Shows a message about so many photographs, or hides it if there are none."""
    message(photographs_text(photographs), shown=bool(photographs))


def show_names(message: Msg, names: Sequence[str]) -> None:
    """As `show_count`, for a message that also lists the photographs."""
    message(photographs_text(len(names)), listed(names), shown=bool(names))
