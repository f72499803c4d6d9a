"""From a table to the photographs to inspect, and from a survey to tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, TimeVariable, Variable

from ..changes.comparing import Changes
from ..detection.detector import Detector
from ..errors import CrackError
from ..reporting.changes import change_columns
from ..reporting.sheets import Column, crack_columns, image_columns, other_defect_columns
from ..survey.assessment import Assessment, Photograph
from ..survey.document import Survey
from ..survey.locating import folder_of
from ..survey.scales import GIVEN_FOR_ALL, Kind, ScaleInput
from ..survey.verdicts import CRACKED, NONE_FOUND, VERDICTS
from . import locations, tables
from .embeddings import is_embedded
from .moves import NAME
from .scores import scored_table

MEASURED, WIDTH_UNIT = "measured", "width unit"  # in a column's attributes
SCALE = "mm per pixel"  # the usual name of a column of scales


@dataclass(frozen=True)
class ScaleRule:
    """The scale of the photographs that have none of their own: one value, or a column's."""

    kind: Kind
    value: float = 0.0
    column: str | None = None


def _column(data: Table, name: str) -> Variable:
    if name not in data.domain:
        raise CrackError(f"The data has no column '{name}'.")
    return data.domain[name]


def photographs_of(data: Table, rule: ScaleRule | None, element: str | None) -> list[Photograph]:
    """A photograph for each row. Without a column `element`, its element is its sub-folder."""
    names, paths = locations.image_names(data), locations.image_paths(data)
    elements: Sequence[str | None] = [name.rpartition("/")[0] for name in names]
    if element:
        elements = tables.texts_of(data, _column(data, element))
    scales: list[ScaleInput | None] = [None] * len(data)
    if rule and rule.column is not None:
        if not (variable := _column(data, rule.column)).is_continuous:
            raise CrackError(f"The column '{rule.column}' does not hold numbers.")
        source, values = f"column '{rule.column}'", data.get_column(variable).tolist()
        scales = [ScaleInput(rule.kind, x, source) if x > 0 else None for x in values]
    elif rule and rule.value:
        scales = [ScaleInput(rule.kind, rule.value, GIVEN_FOR_ALL)] * len(data)
    return list(map(Photograph, names, paths, (text or "" for text in elements), scales))


def rescaled(survey: Survey, rule: ScaleRule | None) -> list[Photograph]:
    """A survey's photographs, with the rule's value, if it has one, in place of their scales."""
    if not rule or not rule.value:
        return list(survey.photographs)
    scale = ScaleInput(rule.kind, rule.value, GIVEN_FOR_ALL)
    return [replace(photograph, scale=scale) for photograph in survey.photographs]


def photograph_table(survey: Survey) -> Table:
    """A row for each of a survey's photographs, as Crack Images would list them."""
    name, image = StringVariable(NAME), StringVariable("image")
    image.attributes.update(type="image", origin=folder_of(survey))
    paths = (p.path if n not in survey.missing else "" for n, p in enumerate(survey.photographs))
    count, columns = len(survey.photographs), [[p.name for p in survey.photographs], list(paths)]
    domain = Domain([], None, [name, image])
    table = Table.from_numpy(domain, np.empty((count, 0)), None, tables.objects(columns, count))
    table.name = survey.heading.structure or "survey"
    return table


def _variable(column: Column, values: list[Any]) -> tuple[Variable, np.ndarray]:
    if column.kind == "text":
        return StringVariable(column.name), np.array([text or "" for text in values], object)
    if column.kind == "category":
        return tables.categorical(column.name, values, VERDICTS if column.name == "verdict" else ())
    if column.kind == "time":  # the camera's clock names no zone, so show it as it stands
        values = [t and datetime.fromisoformat(t).replace(tzinfo=UTC).timestamp() for t in values]
        return TimeVariable(column.name, have_date=1, have_time=1), np.array(values, float)
    return ContinuousVariable(column.name), np.array(values, float)


def _joined(data: Table, columns: dict[Variable, np.ndarray]) -> Table:
    """`data` with these columns. Numbers become features, unless it holds an embedding."""
    earlier = [v for v in (*data.domain.attributes, *data.domain.metas) if MEASURED in v.attributes]
    for variable in columns:
        variable.attributes[MEASURED] = True
    table = tables.with_metas(data, dict(columns), earlier)
    if is_embedded(data.domain):
        return table
    old = table.domain
    numbers = [v for v in old.metas if v.is_continuous and MEASURED in v.attributes]
    metas = [v for v in old.metas if v not in numbers]
    return table.transform(Domain([*numbers, *old.attributes], old.class_vars, metas))


def _known(columns: dict[Variable, np.ndarray]) -> dict[Variable, np.ndarray]:
    """Without a scale there are no columns of millimetres."""
    return {v: x for v, x in columns.items() if v.is_string or not np.isnan(x).all()}


def image_table(data: Table, survey: Survey, detector: Detector | None = None) -> Table | None:
    """The assessed rows of `data`, each with its photograph's results; None if there are none."""
    photos, unit = list(survey.assessed.values()), survey.criteria.unit
    if not photos:
        return None
    columns = _known(dict(_variable(c, list(map(c.value, photos))) for c in image_columns(unit)))
    unit = unit if all(photo.scale for photo in photos) else "px"
    for variable in columns:
        if variable.name == f"max_width_{unit}":
            variable.attributes[WIDTH_UNIT] = unit
    cracked = np.array([{CRACKED: 1, NONE_FOUND: 0}.get(p.verdict, np.nan) for p in photos], float)
    scores = np.array([photo.findings.score for photo in photos])
    return _joined(scored_table(data[list(survey.assessed)], detector, scores, cracked), columns)


def _defect_table(
    data: Table, defects: Iterable[tuple[int, Assessment, Any]], sheet: list[Column], name: str
) -> Table | None:
    if not (found := list(defects)):
        return None
    columns = dict(
        _variable(column, [column.value(photo, defect) for _, photo, defect in found])
        for column in sheet
    )
    given = (v for v in (*data.domain.class_vars, *data.domain.metas) if v.compute_value is None)
    own = data.transform(
        Domain([], None, list(dict.fromkeys([locations.image_variable(data), *given])))
    )
    rows = own[[index for index, _, _ in found]]
    table = _joined(Table.from_numpy(rows.domain, rows.X, None, rows.metas), _known(columns))
    table.name = name
    return table


def crack_table(data: Table, survey: Survey) -> Table | None:
    """A row for each crack, with its photograph's own columns from `data`; None without cracks."""
    return _defect_table(data, survey.cracks(), crack_columns(survey.criteria.unit), "cracks")


def other_defect_table(data: Table, survey: Survey) -> Table | None:
    """As `crack_table`, for the defects that are no cracks."""
    columns = other_defect_columns(survey.criteria.unit)
    return _defect_table(data, survey.other_defects(), columns, "other defects")


def width_variable(domain: Domain) -> ContinuousVariable | None:
    """The column with each image's widest crack, if Crack Measure has added one."""
    return next(
        (v for v in (*domain.attributes, *domain.metas) if WIDTH_UNIT in v.attributes), None
    )


def change_table(changes: Changes) -> Table | None:
    """A row for each crack of either survey, with its change; None if neither has a crack."""
    if not changes.cracks:
        return None
    columns = change_columns(changes)
    known = _known(dict(_variable(c, list(map(c.value, changes.cracks))) for c in columns))
    empty = Table.from_numpy(Domain([]), np.empty((len(changes.cracks), 0)))
    table = _joined(empty, known)
    table.name = "changes"
    return table
