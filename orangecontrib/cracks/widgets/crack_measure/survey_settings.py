"""Which of Crack Measure's settings a saved survey brings with it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from ...imaging.reading import content_hash
from ...survey.document import Survey
from ...survey.standards import MM_IN, STANDARDS

OWN_LIMITS = "own"


def settings_from(
    survey: Survey, last_marks: Mapping[str, str], shortest_unit: str
) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings in which the survey differs from the last one, and its marks for next time.

    A mark is a text that changes whenever its field does. The user's other settings are to stay.
    """
    standard, unit = survey.criteria.standard, survey.criteria.unit
    name = next((name for name, each in STANDARDS.items() if each == standard), OWN_LIMITS)
    limits = {"standard": name}
    if name == OWN_LIMITS:
        text = " ".join(f"{limit / MM_IN[unit]:.12g}" for limit in standard.limits)
        limits |= {"limits": text, "limits_unit": unit}
    scales = sorted({repr(photograph.scale) for photograph in survey.photographs})
    marks = {**asdict(survey.heading), "unit": unit, "limits": repr(standard)}
    marks["scales"] = content_hash(repr(scales).encode())
    marks["shortest"] = str(survey.criteria.shortest or "")
    length, length_unit = survey.criteria.shortest or (0.0, shortest_unit)
    special: dict[str, dict[str, Any]] = {
        "limits": limits,
        "scales": {"scale_rule": "none"},
        "shortest": {"shortest": length, "shortest_unit": length_unit},
    }
    settings: dict[str, Any] = {}
    for field, mark in marks.items():
        if mark != last_marks.get(field):
            settings |= special.get(field, {field: mark})
    return settings, marks
