"""Which of a table's images are labelled cracked, and which uncracked."""

import numpy as np
from Orange.data import DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from ..errors import CrackError
from ..imaging.labels import (
    CRACKED,
    SOUND,
    Meanings,
    UnclearLabels,
    answers_to,
    recognise,
    truth_of,
)
from .locations import stray_heading
from .spreadsheets import open_sheets
from .tables import texts_of, with_metas

CONDITION = "condition"
CLASSES = (CRACKED, SOUND)
LABEL_NAMES = ("label", "labels", "class", "condition", "crack", "cracked")
OUR_OPINIONS = ("prediction", "verdict", "mark")  # columns of our own, never taken for labels
MEANINGS = "crack labels"  # the key in Table.attributes of the meanings that the user chose


def class_codes(cracked: np.ndarray) -> np.ndarray:
    """Labels (1 for cracked) as indices into CLASSES (0 for cracked). NaN stays NaN.

    An Orange column holds the index of each value, and saved workflows rely on "cracked" being the
    first.
    """
    return 1 - np.asarray(cracked, float)


def cracked_from(codes: np.ndarray) -> np.ndarray:
    """1 for cracked, 0 for uncracked or NaN, from an Orange column with the values `CLASSES`."""
    return 1 - codes


def value_meanings(variable: DiscreteVariable, chosen: Meanings) -> list[str | None]:
    """The meaning of each of the variable's values: as `chosen`, else by its name, else None."""
    return [chosen.get(value) or recognise(value) for value in variable.values]


def _label_feature(domain: Domain) -> DiscreteVariable | None:
    """The categorical feature that holds the labels, or None. Raises CrackError if several could.

    A column counts even if some of its values are not recognised. Otherwise one odd value would
    hide the labels, and training would take all images as uncracked.
    """
    columns = [
        (v, value_meanings(v, answers_to(v.name, v.values)))
        for v in domain.attributes
        if v.is_discrete and v.name not in OUR_OPINIONS
    ]
    sure = [
        v
        for v, meanings in columns
        if v.name.casefold() in LABEL_NAMES or (meanings and all(meanings))
    ]
    found = sure or [v for v, meanings in columns if CRACKED in meanings]
    if len(found) > 1:
        names = " and ".join(f"'{variable.name}'" for variable in found)
        raise CrackError(f"Both {names} could be the labels. Make one of them the target.")
    return found[0] if found else None


def label_variable(domain: Domain) -> DiscreteVariable | None:
    """The column that holds the labels, or None.

    That is the class, unless it is a widget's "Selected" or "Cluster". In a table without a class,
    such as a spreadsheet, it is the one feature that says cracked or uncracked.
    """
    if not domain.class_vars:
        return _label_feature(domain)
    variable = domain.class_vars[0] if len(domain.class_vars) == 1 else None
    if variable is None or variable.name.split(" (")[0] in ("Selected", "Cluster"):
        return None
    if not variable.is_discrete:
        raise CrackError(f"The target '{variable.name}' is numeric. Labels must be categories.")
    return variable


def label_counts(data: Table) -> dict[str, int]:
    """The labels that occur, with the number of rows that have each."""
    variable = label_variable(data.domain)
    if variable is None:
        return {}
    column = data.get_column(variable)
    counts = np.bincount(column[~np.isnan(column)].astype(int), minlength=len(variable.values))
    return {name: int(n) for name, n in zip(variable.values, counts, strict=True) if n}


def answers(domain: Domain) -> dict[str, str]:
    """The meanings of yes and no labels under a heading such as "Cracked?"; else empty."""
    variable = label_variable(domain)
    return answers_to(variable.name, variable.values) if variable else {}


def known_meanings(data: Table, inherited: Meanings | None = None) -> dict[str, str]:
    """The labels' meanings that came with the table, added to those `inherited` from a model.

    Where the two disagree, the table's win.
    """
    return {**(inherited or {}), **answers(data.domain), **data.attributes.get(MEANINGS, {})}


def refuse_title(data: Table) -> None:
    """Raise UnclearLabels if the table's spreadsheet has a title above its headings.

    Orange then reads the title as the headings, and may drop every column but the first.
    """
    # Check the whole spreadsheets too, as sampling may have removed the row of real headings.
    sheets = (sheet for _, sheet in open_sheets(data))
    if heading := next(filter(None, map(stray_heading, (data, *sheets))), None):
        raise UnclearLabels(
            [],
            f"The labels cannot be read, as the spreadsheet has a title above its headings. "
            f"Delete the rows above '{heading}', and load it again.",
        )


def truth(data: Table, meanings: Meanings | None = None) -> np.ndarray:
    """Each row's label: 1 for cracked, 0 for uncracked, NaN for unlabelled or ignored.

    Raises UnclearLabels if a label's meaning is neither known nor given in `meanings`.
    """
    variable = label_variable(data.domain)
    if variable is None:
        refuse_title(data)
        return np.full(len(data), np.nan)
    try:
        return truth_of(texts_of(data, variable), {**known_meanings(data), **(meanings or {})})
    except UnclearLabels:
        refuse_title(data)
        raise


def training_truth(data: Table, meanings: Meanings | None = None) -> np.ndarray:
    """As `truth`, but in a table without a label column every image counts as uncracked."""
    found = truth(data, meanings)
    return found if label_variable(data.domain) else np.zeros(len(data))


def with_truth(data: Table, cracked: np.ndarray) -> Table:
    """The same rows with `cracked` (1, 0 or NaN) as the class. The former class becomes a meta."""
    old, codes = data.domain, class_codes(cracked)
    labels = old.class_vars[0] if len(old.class_vars) == 1 else None
    same = labels and labels.is_discrete and labels.values == CLASSES
    if same and np.array_equal(data.Y, codes, equal_nan=True) and not data.attributes.get(MEANINGS):
        return data
    name = get_unique_names([v.name for v in (*old.attributes, *old.metas)], CONDITION)
    attributes = {key: value for key, value in data.attributes.items() if key != MEANINGS}
    domain = Domain(old.attributes, DiscreteVariable(name, CLASSES), old.metas)
    table = Table.from_numpy(domain, data.X, codes, data.metas, data.W, attributes, data.ids)
    table.name = data.name
    former = {
        v.copy(name=f"former {name}") if v.name == name else v: data.get_column(v)
        for v in old.class_vars
    }
    return with_metas(table, former) if former else table
