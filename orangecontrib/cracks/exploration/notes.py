"""What the user said about clusters, and how that finds its cluster again in a saved workflow."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

JUNK = "junk"
WITNESSES = 40
LEAST_OVERLAP = 0.8

Note = dict[str, Any]
"""Plain literals: the cluster's `size` and some `members`, and a `name`, `mark` or `selected`.

`edition` is that of the built-in weights that the cluster rested on, if it did.
"""


def blank_note(names: Sequence[str], rows: np.ndarray) -> Note:
    members = sorted(names[row] for row in rows)
    return {"size": len(rows), "members": members[:: -(-len(members) // WITNESSES)]}


def match_notes(
    notes: Sequence[Note], names: Sequence[str], clusters: np.ndarray, edition: int | None = None
) -> dict[int, Note]:
    """The notes that fit a cluster. Numbers would not do: they change with every new cut."""
    cluster_of = dict(zip(names, clusters.tolist(), strict=True))
    sizes = Counter(clusters.tolist())
    matched = {}
    for note in notes:
        if edition and note.get("edition", edition) != edition:
            continue  # the fifth that may differ could be just the cracks that new weights find
        ((cluster, votes),) = Counter(cluster_of.get(m, -1) for m in note["members"]).most_common(1)
        smaller, larger = sorted((note["size"], sizes[cluster]))
        if cluster >= 0 and min(votes / len(note["members"]), smaller / larger) >= LEAST_OVERLAP:
            matched[cluster] = note
    return matched
