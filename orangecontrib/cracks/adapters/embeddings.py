"""Embedding columns that Orange can compute again for new images.

Users' saved classifiers are pickles, so these classes must keep their names, module and attributes.
"""

from dataclasses import dataclass

import numpy as np
import scipy.sparse
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import SharedComputeValue, get_unique_names

from ..detection.detector import Detector
from ..exploration.embedding import Embedder, embed
from ..imaging.reading import Skipped
from ..progress import Progress, silent
from . import labelling, locations
from .models import refuse_skipped
from .scores import detector_of, score_variable, scored_table


@dataclass(frozen=True)
class Embedding:
    """Computes a table's vectors, as (row, feature), once for all of its embedding columns."""

    embedder: Embedder

    def __call__(self, data: Table) -> np.ndarray:
        found = embed(self.embedder, locations.image_paths(data))
        refuse_skipped(found.skipped)  # a classifier would impute the missing vectors, and guess
        return found.vectors


class EmbeddingColumn(SharedComputeValue):
    """The `compute_value` of one embedding column: feature `index` of the shared vectors."""

    def __init__(self, embedding: Embedding, index: int) -> None:
        super().__init__(embedding)
        self.index = index

    def compute(self, _data: Table, vectors: np.ndarray) -> np.ndarray:
        return vectors[:, self.index] if len(vectors) else np.empty(0)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, EmbeddingColumn)
            and super().__eq__(other)
            and self.index == other.index
        )

    def __hash__(self) -> int:
        return hash((super().__hash__(), self.index))


def embedded_table(
    embedder: Embedder, data: Table, progress: Progress = silent
) -> tuple[Table | None, list[Skipped]]:
    """The readable rows with the embedding as their only features, and the skipped files.

    Earlier embedding columns are dropped, and other features become metas. The table is None if no
    image could be read.
    """
    found = embed(embedder, locations.image_paths(data), progress)
    if not len(found.rows):
        return None, found.skipped
    old = data.domain
    labels = old.class_vars or [v for v in [labelling.label_variable(old)] if v]
    moved = [v for v in old.attributes if not isinstance(v.compute_value, EmbeddingColumn)]
    metas = [*old.metas, *(v for v in moved if v not in labels)]
    rest = data.transform(Domain([], labels, metas))[found.rows]
    if embedder.focus and found.scores is not None and not score_variable(old):
        rest = scored_table(rest, embedder.focus, found.scores)
    shared = Embedding(embedder)
    names = get_unique_names(rest.domain, [f"n{i}" for i in range(found.vectors.shape[1])])
    columns = [
        ContinuousVariable(n, compute_value=EmbeddingColumn(shared, i)) for i, n in enumerate(names)
    ]
    for column in columns:
        column.attributes["hidden"] = True
    domain = Domain(columns, rest.domain.class_vars, rest.domain.metas)
    x = found.vectors.astype(float)
    table = Table.from_numpy(domain, x, rest.Y, rest.metas, rest.W, data.attributes, rest.ids)
    table.name = data.name
    return table, found.skipped


def feature_domain(domain: Domain) -> Domain:
    """A domain of the numeric features only."""
    return Domain([variable for variable in domain.attributes if variable.is_continuous])


def vectors_of(data: Table) -> np.ndarray:
    """The numeric features as a dense (row, feature) array, which may be the table's own."""
    numeric = [variable.is_continuous for variable in data.domain.attributes]
    x = data.X.toarray() if scipy.sparse.issparse(data.X) else data.X
    return x if all(numeric) else x[:, numeric]


def is_embedded(domain: Domain) -> bool:
    """Whether the domain has hidden features, as image embedders mark their columns."""
    return any(variable.attributes.get("hidden") for variable in domain.attributes)


def focus_of(domain: Domain) -> Detector | None:
    """The detector of a crack-focused embedding among the features, or None."""
    values = (variable.compute_value for variable in domain.attributes)
    column = next((value for value in values if isinstance(value, EmbeddingColumn)), None)
    return column.compute_shared.embedder.focus if column else None


def detector_behind(data: Table) -> Detector | None:
    """The detector that the table's features depend on, or None.

    After PCA or the like the embedding columns are gone, so the one that scored the table is taken.
    """
    if any(isinstance(v.compute_value, EmbeddingColumn) for v in data.domain.attributes):
        return focus_of(data.domain)
    return detector_of(data)
