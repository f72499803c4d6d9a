"""Reading and adding the columns of Orange tables."""

from collections.abc import Mapping, Sequence

import numpy as np
from Orange.data import DiscreteVariable, Domain, StringVariable, Table, Variable
from Orange.data.util import get_unique_names

from ..imaging.reading import Skipped


def texts_of(data: Table, variable: Variable) -> list[str | None]:
    """A column as text, with None where a value is missing."""
    column = data.get_column(variable)
    if variable.is_string:
        return [text if isinstance(text, str) and text else None for text in column]
    spell = variable.values.__getitem__ if variable.is_discrete else None
    return [None if np.isnan(x) else spell(int(x)) if spell else repr(x) for x in column.tolist()]


def categorical(
    name: str, texts: Sequence[str | None], values: Sequence[str] = ()
) -> tuple[DiscreteVariable, np.ndarray]:
    """A categorical variable and its column for `texts`, with NaN for a text not in `values`.

    By default, `values` are the distinct texts in sorted order.
    """
    values = values or sorted({text for text in texts if text is not None})
    codes: dict[str | None, float] = {value: i for i, value in enumerate(values)}
    return DiscreteVariable(name, values), np.array([codes.get(t, np.nan) for t in texts], float)


def objects(columns: Sequence[Sequence[object] | np.ndarray], rows: int) -> np.ndarray:
    """The columns as one object array of shape (rows, columns), as Orange holds metas."""
    block = np.empty((rows, len(columns)), object)
    for number, column in enumerate(columns):
        block[:, number] = column
    return block


def with_metas(
    data: Table,
    columns: Mapping[Variable, Sequence[object] | np.ndarray],
    without: Sequence[Variable] = (),
) -> Table:
    """The same rows with `columns` added as metas, and the variables in `without` removed.

    A new column is renamed if its name is taken.
    """
    domain = data.domain
    kept = [
        [variable for variable in group if variable not in without] if without else group
        for group in (domain.attributes, domain.class_vars, domain.metas)
    ]
    if without:
        data = data.transform(Domain(*kept))
    names = get_unique_names(data.domain, [variable.name for variable in columns])
    added = [
        v if v.name == name else v.copy(v.compute_value, name=name)
        for v, name in zip(columns, names, strict=True)
    ]
    metas = np.hstack([data.metas, objects(list(columns.values()), len(data))])
    domain = Domain(kept[0], kept[1], [*kept[2], *added])
    table = Table.from_numpy(domain, data.X, data.Y, metas, data.W, data.attributes, data.ids)
    table.name = data.name
    return table


def skipped_table(data: Table, skipped: Sequence[Skipped]) -> Table | None:
    """The rows whose images were skipped, with the reason and the path tried; None if none were."""
    if not skipped:
        return None
    columns = {
        StringVariable("reason"): [item.reason for item in skipped],
        StringVariable("path tried"): [item.path for item in skipped],
    }
    return with_metas(data[[item.index for item in skipped]], columns)
