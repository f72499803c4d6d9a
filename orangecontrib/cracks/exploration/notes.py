"""The user's names and marks for clusters, and matching saved ones to a new clustering."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

JUNK = "junk"
WITNESSES = 40  # the most images that a note lists to recognise its cluster by
LEAST_OVERLAP = 0.8

Note = dict[str, Any]
"""What the user set for one cluster (`name`, `mark`, `selected`), as literals for a workflow file.

`size` and `members`, a sample of image names, identify the cluster. `edition` is that of the
built-in detector, if the clustered features came from it.
"""


def blank_note(names: Sequence[str], rows: np.ndarray) -> Note:
    """A note that identifies the cluster of these rows, and has no name or mark yet."""
    members = sorted(names[row] for row in rows)
    return {"size": len(rows), "members": members[:: -(-len(members) // WITNESSES)]}


def match_notes(
    notes: Sequence[Note], names: Sequence[str], clusters: np.ndarray, edition: int | None = None
) -> dict[int, Note]:
    """The notes that fit one of these clusters, by cluster number.

    A note fits if most of its members are in one cluster of about its size. Notes cannot be saved
    by cluster number, because the numbers change with every cut.
    """
    cluster_of = dict(zip(names, clusters.tolist(), strict=True))
    sizes = Counter(clusters.tolist())
    matched = {}
    for note in notes:
        # A match lets a fifth of a cluster differ. With another edition, that fifth could be
        # exactly the cracks that only the new weights find.
        if edition and note.get("edition", edition) != edition:
            continue
        ((cluster, votes),) = Counter(cluster_of.get(m, -1) for m in note["members"]).most_common(1)
        smaller, larger = sorted((note["size"], sizes[cluster]))
        if cluster >= 0 and min(votes / len(note["members"]), smaller / larger) >= LEAST_OVERLAP:
            matched[cluster] = note
    return matched
