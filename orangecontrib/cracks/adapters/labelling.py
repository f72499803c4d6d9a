"""Which of a table's images are labelled cracked, and which sound."""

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
OUR_OPINIONS = ("prediction", "verdict", "mark")
MEANINGS = "crack labels"  # in Table.attributes: what the user said that the labels mean


def class_codes(cracked: np.ndarray) -> np.ndarray:
    """Each row's place in `CLASSES`, as an Orange column holds it; NaN stays NaN.

    In every array of ours 1 means cracked. Orange numbers a column's values instead, and saved
    workflows rest on "cracked" coming first, so this is the one place that converts.
    """
    return 1 - np.asarray(cracked, float)


def value_meanings(variable: DiscreteVariable, chosen: Meanings) -> list[str | None]:
    return [chosen.get(value) or recognise(value) for value in variable.values]


def _label_feature(domain: Domain) -> DiscreteVariable | None:
    """An odd value among the labels must not hide them: all images would be taken as sound."""
    columns = [
        (v, value_meanings(v, answers_to(v.name, v.values)))
        for v in domain.attributes
        if v.is_discrete and v.name not in OUR_OPINIONS
    ]
    sure = [v for v, said in columns if v.name.casefold() in LABEL_NAMES or (said and all(said))]
    found = sure or [v for v, said in columns if CRACKED in said]
    if len(found) > 1:
        names = " and ".join(f"'{variable.name}'" for variable in found)
        raise CrackError(f"Both {names} could be the labels. Make one of them the target.")
    return found[0] if found else None


def label_variable(domain: Domain) -> DiscreteVariable | None:
    """The class, unless it only marks what some widget selected or clustered.

    A spreadsheet comes with no class; there it is the one column that says cracked or sound.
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
    """What yes and no mean, if the labels' heading says so."""
    variable = label_variable(domain)
    return answers_to(variable.name, variable.values) if variable else {}


def known_meanings(data: Table, inherited: Meanings | None = None) -> dict[str, str]:
    """What was said upstream about the labels: with the data, or else with a model."""
    return {**(inherited or {}), **answers(data.domain), **data.attributes.get(MEANINGS, {})}


def refuse_title(data: Table) -> None:
    """Orange takes a title for the headings, and may drop every column but the first."""
    sheets = (sheet for _, sheet in open_sheets(data))  # the heading's row may be sampled away
    if heading := next(filter(None, map(stray_heading, (data, *sheets))), None):
        raise UnclearLabels(
            [],
            f"The labels cannot be read, as the spreadsheet has a title above its headings. "
            f"Delete the rows above '{heading}', and load it again.",
        )


def truth(data: Table, meanings: Meanings | None = None) -> np.ndarray:
    """1 for cracked, 0 for sound, NaN for unlabelled. Raises UnclearLabels rather than guess."""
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
    """As `truth`, but images that come with no labels at all are taken as sound."""
    found = truth(data, meanings)
    return found if label_variable(data.domain) else np.zeros(len(data))


def with_truth(data: Table, cracked: np.ndarray) -> Table:
    """The same rows with these labels as the class. Another class stays as a meta."""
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
