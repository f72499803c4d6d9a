"""Facts and figures as text in a widget."""

from collections.abc import Mapping, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QLabel, QWidget

from ...wording import counted

MOST_LISTED = 20


def text_label(parent: QWidget, text: str = "") -> QLabel:
    """A wrapping label that shows users' text as text."""
    label = QLabel(text, wordWrap=True, textFormat=Qt.PlainText)
    parent.layout().addWidget(label)
    return label


def fact_lines(facts: Mapping[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in facts.items()) or "None."


def percent(share: float) -> str:
    return "–" if share != share else f"{share:.1%}"


def photographs_text(count: int) -> str:
    return counted(count, "photograph")


def listed(lines: Sequence[str]) -> str:
    """The first of these lines, for a message's details."""
    return "\n".join([*lines[:MOST_LISTED], *["…"] * (len(lines) > MOST_LISTED)])
