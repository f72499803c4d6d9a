"""A table's audit, and the tables that the user's decisions give."""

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
"""An image's key to CRACKED, SOUND, DROP or, for one without a label, KEEP."""


@dataclass(frozen=True)
class Audited:
    data: Table
    paths: list[str]
    names: list[str]
    truth: np.ndarray
    audit: Audit

    @property
    def is_circular(self) -> bool:
        """The labels are the predictions of the very network that embedded the images."""
        focus, scorer = focus_of(self.data.domain), detector_of(self.data)
        variable, known = prediction_variable(self.data.domain), ~np.isnan(self.truth)
        if not (focus and scorer and variable and known.any()) or focus.backbone != scorer.backbone:
            return False
        return bool((1 - self.data.get_column(variable) == self.truth)[known].all())

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(self.audit.duplicates.hashes)

    def keys(self, row: int) -> tuple[str, ...]:
        """An image goes by its content, and by its name too where a copy has the same content."""
        digest = self.audit.duplicates.hashes[row]
        named = f"{digest} {self.names[row]}"
        return (named, digest) if self._copies[digest] > 1 or not digest else (digest, named)

    def decision(self, row: int, decisions: Decisions) -> str | None:
        return next((decisions[key] for key in self.keys(row) if key in decisions), None)

    def decided(self, decisions: Decisions) -> dict[int, str]:
        digests = {key.partition(" ")[0] for key in decisions}
        rows = (row for row, digest in enumerate(self.audit.duplicates.hashes) if digest in digests)
        return {row: said for row in rows if (said := self.decision(row, decisions))}

    def suspects(self) -> np.ndarray:
        """Likely wrong labels, the worst first, then other copies whose labels disagree."""
        ranked = self.audit.ranked
        likely = ranked[self.audit.suspicion[ranked] > SUSPECT]
        return np.r_[likely, np.setdiff1d(np.flatnonzero(self.audit.conflicting), likely)]


def audit_table(data: Table, meanings: Meanings, progress: Progress) -> Audited:
    paths, truth = locations.image_paths(data), labelling.truth(data, meanings)
    found = audit(paths, vectors_of(data), truth, progress)
    return Audited(data, paths, locations.image_names(data), truth, found)


def audit_outputs(
    found: Audited, decisions: Decisions, _progress: Progress
) -> tuple[Table | None, Table | None]:
    """The suspects, and the data as corrected."""
    said = [found.decision(row, decisions) for row in range(len(found.paths))]
    copies = found.audit.duplicates.groups
    columns = {
        ContinuousVariable("suspicion"): found.audit.suspicion,
        ContinuousVariable("group of copies", number_of_decimals=0): np.where(
            copies < 0, np.nan, copies + 1
        ),
    }
    columns.update([tables.categorical("decision", said, (CRACKED, SOUND, DROP, KEEP))])
    suspects = tables.with_metas(found.data, columns)[found.suspects()]
    truth = np.array([TRUTH.get(d or "", t) for d, t in zip(said, found.truth, strict=True)])
    corrected = found.data
    if not np.isnan(truth).all():
        corrected = labelling.with_truth(corrected, truth)
    kept = np.array([decision != DROP for decision in said])
    return suspects or None, corrected if kept.all() else corrected[kept] or None
