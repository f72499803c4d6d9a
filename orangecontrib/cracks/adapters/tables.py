"""Reading paths, labels and groups from Orange tables, and making such tables."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names

from ..errors import CrackError
from ..imaging.folders import LOOSE, ImageFolder, source_photographs, surface_of
from ..imaging.labels import CRACKED, SOUND, Meanings, recognise, truth_of
from ..imaging.reading import SUFFIXES, Skipped
from ..imaging.sources import is_address

CONDITION = "condition"
CLASSES = (CRACKED, SOUND)
PHOTOGRAPH = "photograph"
LABEL_NAMES = ("label", "labels", "class", "condition", "crack", "cracked")
OUR_OPINIONS = ("prediction", "verdict", "mark")
MEANINGS = "crack labels"  # in Table.attributes: what the user said that the labels mean


def image_variable(data: Table) -> Variable:
    """The column marked as images, or else the first whose texts are names of image files."""
    texts = [
        v for v in (*data.domain.metas, *data.domain.attributes) if v.is_string or v.is_discrete
    ]
    for variable in texts:
        if variable.attributes.get("type") == "image":
            return variable
    for variable in texts:
        if any((text or "").lower().endswith(SUFFIXES) for text in texts_of(data[:20], variable)):
            return variable
    raise CrackError("The data has no images. Connect Crack Images or Import Images.")


def texts_of(data: Table, variable: Variable) -> list[str | None]:
    """A column as text, with None where a value is missing."""
    column = data.get_column(variable)
    if variable.is_string:
        return [text if isinstance(text, str) and text else None for text in column]
    spell = variable.values.__getitem__ if variable.is_discrete else None
    return [None if np.isnan(x) else spell(int(x)) if spell else repr(x) for x in column.tolist()]


def image_paths(data: Table) -> list[str]:
    """Where each row's image is, by the origin that this very table states."""
    variable = image_variable(data)
    origin = _local(variable.attributes.get("origin", ""))
    return [_located(origin, text) if text else "" for text in texts_of(data, variable)]


def _located(origin: str, text: str) -> str:
    if is_address(text):
        return text
    if is_address(origin):
        return urljoin(origin.rstrip("/") + "/", text)
    path = os.path.join(origin, _local(text))
    if "\\" in text and not os.path.exists(path):  # a table that was made on Windows
        return os.path.join(origin, text.replace("\\", "/"))
    return path


def with_origin(data: Table, folder: str) -> Table:
    """Relative paths start from `folder`, unless the table says otherwise."""
    try:
        old = image_variable(data)
    except CrackError:  # for the job to report
        return data
    if "origin" in old.attributes:
        return data
    new = old.copy()
    new.attributes.update(type="image", origin=folder)
    groups = data.domain.attributes, data.domain.class_vars, data.domain.metas
    domain = Domain(*([new if v is old else v for v in group] for group in groups))
    table = Table.from_numpy(domain, data.X, data.Y, data.metas, data.W, data.attributes, data.ids)
    table.name = data.name
    return table


def image_names(data: Table) -> list[str]:
    """Each image's path below the table's origin, which stays when the folder is moved."""
    prefix = os.path.join(_local(image_variable(data).attributes.get("origin", "")), "")
    return [path.removeprefix(prefix).replace(os.sep, "/") for path in image_paths(data)]


def _local(location: str) -> str:
    return url2pathname(urlsplit(location).path) if location.startswith("file:") else location


def _label_feature(domain: Domain) -> DiscreteVariable | None:
    found = [
        v
        for v in domain.attributes
        if v.is_discrete
        and v.name not in OUR_OPINIONS
        and (v.name.casefold() in LABEL_NAMES or (v.values and all(map(recognise, v.values))))
    ]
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


def known_meanings(data: Table, inherited: Meanings | None = None) -> dict[str, str]:
    """What was said upstream about the labels: with the data, or else with a model."""
    return {**(inherited or {}), **data.attributes.get(MEANINGS, {})}


def truth(data: Table, meanings: Meanings | None = None) -> np.ndarray:
    """1 for cracked, 0 for sound, NaN for unlabelled. Raises UnclearLabels rather than guess."""
    variable = label_variable(data.domain)
    if variable is None:
        return np.full(len(data), np.nan)
    return truth_of(texts_of(data, variable), {**known_meanings(data), **(meanings or {})})


def training_truth(data: Table, meanings: Meanings | None = None) -> np.ndarray:
    """As `truth`, but images that come with no labels at all are taken as sound."""
    return truth(data, meanings) if label_variable(data.domain) else np.zeros(len(data))


def photographs(data: Table) -> list[str | None]:
    """Each image's source photograph, from its column or else from the files' names."""
    if PHOTOGRAPH in data.domain:
        return texts_of(data, data.domain[PHOTOGRAPH])
    return source_photographs(image_paths(data))


def categorical(
    name: str, texts: Sequence[str | None], values: Sequence[str] = ()
) -> tuple[DiscreteVariable, np.ndarray]:
    values = values or sorted({text for text in texts if text is not None})
    codes: dict[str | None, float] = {value: i for i, value in enumerate(values)}
    return DiscreteVariable(name, values), np.array([codes.get(t, np.nan) for t in texts], float)


def folder_table(folder: ImageFolder, name: str | None = None) -> Table:
    """One row an image. Paths are absolute, so that they survive Concatenate."""
    paths, subfolders = folder.paths, folder.subfolders
    image = StringVariable("image")
    image.attributes.update(type="image", origin=str(folder.root))
    metas: dict[Variable, Sequence[object] | np.ndarray] = {
        StringVariable("image name"): folder.names,
        image: paths,
    }
    surfaces = {subfolder: surface_of(subfolder) for subfolder in set(subfolders)}
    columns: dict[str, Sequence[str | None]] = {
        "surface": [surfaces[subfolder] for subfolder in subfolders],
        PHOTOGRAPH: source_photographs(folder.names),
        "folder": subfolders if any("/" in subfolder for subfolder in surfaces) else [],
    }
    metas.update(categorical(title, texts) for title, texts in columns.items() if any(texts))

    class_var, y = None, None
    if folder.is_labelled:
        meanings = {subfolder: recognise(subfolder) for subfolder in surfaces}
        if any(meanings.values()) and all(m or s == LOOSE for s, m in meanings.items()):
            class_var, y = categorical(CONDITION, [meanings[s] for s in subfolders], CLASSES)
        else:
            class_var, y = categorical("category", subfolders)

    # Test and Score refuses a table without features, so the size is one.
    sizes = np.full((len(paths), 1), np.nan)
    for row, path in enumerate(paths):
        with suppress(OSError):
            sizes[row] = os.path.getsize(path)
    domain = Domain([ContinuousVariable("size", number_of_decimals=0)], class_var, list(metas))
    table = Table.from_numpy(domain, sizes, y, _objects(list(metas.values()), len(paths)))
    table.name = name or folder.root.name
    return table


def _objects(columns: Sequence[Sequence[object] | np.ndarray], rows: int) -> np.ndarray:
    block = np.empty((rows, len(columns)), object)
    for number, column in enumerate(columns):
        block[:, number] = column
    return block


def with_metas(
    data: Table,
    columns: Mapping[Variable, Sequence[object] | np.ndarray],
    without: Sequence[Variable] = (),
) -> Table:
    """The same rows and ids with more metas, renamed where a name is taken."""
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
    metas = np.hstack([data.metas, _objects(list(columns.values()), len(data))])
    domain = Domain(kept[0], kept[1], [*kept[2], *added])
    table = Table.from_numpy(domain, data.X, data.Y, metas, data.W, data.attributes, data.ids)
    table.name = data.name
    return table


def with_truth(data: Table, cracked: np.ndarray) -> Table:
    """The same rows with these labels as the class. Another class stays as a meta."""
    old, codes = data.domain, 1 - np.asarray(cracked, float)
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


def skipped_table(data: Table, skipped: Sequence[Skipped]) -> Table | None:
    if not skipped:
        return None
    columns = {
        StringVariable("reason"): [item.reason for item in skipped],
        StringVariable("path tried"): [item.path for item in skipped],
    }
    return with_metas(data[[item.index for item in skipped]], columns)
