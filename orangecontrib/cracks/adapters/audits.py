"""The label audit of a table, and the tables that result from the user's decisions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from Orange.data import ContinuousVariable, Table

from ..exploration.audit import SUSPECT, Audit, audit
from ..imaging.labels import CRACKED, SOUND, TRUTH, Meanings
from ..progress import Progress
from . import labelling, locations, tables
from .embeddings import focus_of, vectors_of
from .scores import detector_of, prediction_variable

DROP, KEEP = "drop", "keep"
Decisions = Mapping[str, str]
"""The user's decisions by `Audited.keys`: CRACKED, SOUND, DROP or, if unlabelled, KEEP."""


@dataclass(frozen=True)
class Audited:
    """A table with its audit, and the path, name and label (1, 0 or NaN) of each row's image."""

    data: Table
    paths: list[str]
    names: list[str]
    truth: np.ndarray
    audit: Audit

    @property
    def is_circular(self) -> bool:
        """Whether the labels are predictions of the same backbone that embedded the images."""
        focus, scorer = focus_of(self.data.domain), detector_of(self.data)
        variable, known = prediction_variable(self.data.domain), ~np.isnan(self.truth)
        if not (focus and scorer and variable and known.any()) or focus.backbone != scorer.backbone:
            return False
        return bool(
            (labelling.cracked_from(self.data.get_column(variable)) == self.truth)[known].all()
        )

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(self.audit.duplicates.hashes)

    def keys(self, row: int) -> tuple[str, ...]:
        """The keys that a decision on this row may be stored under, the preferred one first.

        That is the content hash, so that renaming loses nothing. For identical or unreadable files
        it is the hash and the name, so that each can have its own decision.
        """
        digest = self.audit.duplicates.hashes[row]
        named = f"{digest} {self.names[row]}"
        return (named, digest) if self._copies[digest] > 1 or not digest else (digest, named)

    def decision(self, row: int, decisions: Decisions) -> str | None:
        """The user's decision on this row, or None."""
        return next((decisions[key] for key in self.keys(row) if key in decisions), None)

    def decided(self, decisions: Decisions) -> dict[int, str]:
        """The user's decisions by row, for the rows that have one."""
        digests = {key.partition(" ")[0] for key in decisions}
        rows = (row for row, digest in enumerate(self.audit.duplicates.hashes) if digest in digests)
        return {row: decision for row in rows if (decision := self.decision(row, decisions))}

    def suspects(self) -> np.ndarray:
        """The rows to review: likely wrong labels, the worst first, then copies that disagree."""
        ranked = self.audit.ranked
        likely = ranked[self.audit.suspicion[ranked] > SUSPECT]
        return np.r_[likely, np.setdiff1d(np.flatnonzero(self.audit.conflicting), likely)]


def audit_table(data: Table, meanings: Meanings, progress: Progress) -> Audited:
    """Audit a table's labels, with its numeric features as the embeddings."""
    paths, truth = locations.image_paths(data), labelling.truth(data, meanings)
    found = audit(paths, vectors_of(data), truth, progress)
    return Audited(data, paths, locations.image_names(data), truth, found)


def audit_outputs(
    found: Audited, decisions: Decisions, _progress: Progress
) -> tuple[Table | None, Table | None]:
    """The table of suspects, and the data with the decisions applied. An empty one is None."""
    by_row = [found.decision(row, decisions) for row in range(len(found.paths))]
    copies = found.audit.duplicates.groups
    columns = {
        ContinuousVariable("suspicion"): found.audit.suspicion,
        ContinuousVariable("group of copies", number_of_decimals=0): np.where(
            copies < 0, np.nan, copies + 1
        ),
    }
    columns.update([tables.categorical("decision", by_row, (CRACKED, SOUND, DROP, KEEP))])
    suspects = tables.with_metas(found.data, columns)[found.suspects()]
    truth = np.array([TRUTH.get(d or "", t) for d, t in zip(by_row, found.truth, strict=True)])
    corrected = found.data
    if not np.isnan(truth).all():
        corrected = labelling.with_truth(corrected, truth)
    kept = np.array([decision != DROP for decision in by_row])
    return suspects or None, corrected if kept.all() else corrected[kept] or None
