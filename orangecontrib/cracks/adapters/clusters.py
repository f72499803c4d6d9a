"""The profiles of a table's clusters, and the outputs that follow from the user's notes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from Orange.base import Model
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import Results

from ..detection.builtin import edition_of
from ..detection.seen import has_seen
from ..errors import CrackError
from ..exploration.clustering import NO_CLUSTER, leaves_among
from ..exploration.neighbours import Distance, Space, usable_rows
from ..exploration.notes import JUNK, Note
from ..exploration.profiles import Profile, Separation, profile, separation
from ..imaging.labels import CRACKED, SOUND, TRUTH, Meanings, UnclearLabels
from ..imaging.reading import hashes_of
from ..progress import Progress, Step, part
from . import labelling, locations, tables
from .cluster_models import ClusterDetector, ClusterModel, Placer
from .embeddings import detector_behind, feature_domain, focus_of, vectors_of
from .measures import WIDTH_UNIT, width_variable
from .scores import evaluation_results, prediction_variable, score_variable

CLUSTER = "Cluster"


def cluster_column(domain: Domain) -> DiscreteVariable | None:
    """The newest column that Orange's clustering widgets added."""
    columns = (*domain.class_vars, *domain.metas)
    return next(
        (v for v in columns[::-1] if v.is_discrete and v.name.split(" (")[0] == CLUSTER), None
    )


def clusters_in(data: Table, variable: DiscreteVariable) -> tuple[np.ndarray, list[str]]:
    """Each row's cluster number or NO_CLUSTER, and the titles of the clusters that have rows."""
    column = data.get_column(variable)
    known = ~np.isnan(column)
    if not known.any():
        raise CrackError(f"The column '{variable.name}' is empty.")
    clusters = np.full(len(data), NO_CLUSTER)
    used, clusters[known] = np.unique(column[known], return_inverse=True)
    return clusters, [variable.values[int(code)] for code in used]


@dataclass(frozen=True)
class Clustered:
    """A table with its clusters. `titles` and `profiles` are by cluster, the arrays by row."""

    data: Table
    paths: list[str]
    names: list[str]
    clusters: np.ndarray
    titles: list[str]
    profiles: list[Profile]
    truth: np.ndarray
    meanings: Meanings
    predicted: bool  # whether `truth` holds a detector's predictions in place of labels
    unclear: str | None  # the message, if the labels' meanings are unknown
    separation: Separation | None
    seen: int  # labelled images left out of `separation` because the focus detector has seen them
    placer: Placer | None  # None if the table has no embeddings

    @property
    def edition(self) -> int | None:
        """The edition of the built-in detector that the features came from, or None."""
        detector = detector_behind(self.data)
        return edition_of(detector.backbone) if detector else None

    @property
    def width_unit(self) -> str | None:
        """The unit of the table's crack widths, or None if it has none."""
        variable = width_variable(self.data.domain)
        return variable.attributes[WIDTH_UNIT] if variable else None


def profile_clusters(
    data: Table,
    clusters: np.ndarray,
    titles: list[str],
    distance: Distance,
    meanings: Meanings,
    predicted: bool,
    hashes: list[str],
    progress: Progress,
) -> Clustered:
    """Profile each cluster, and measure how well the clusters separate the labels.

    With `predicted`, a detector's predictions serve as the labels. `hashes` is a cache that this
    fills in place: pass the same list for another cut of the same table, and no file is read again.
    """
    paths, vectors = locations.image_paths(data), vectors_of(data)
    truth, unclear = np.full(len(data), np.nan), None
    if predicted:
        if (variable := prediction_variable(data.domain)) is None:
            raise CrackError("The data has no predictions. Pass it through Crack Detector first.")
        truth = labelling.cracked_from(data.get_column(variable))
    else:
        try:
            truth = labelling.truth(data, meanings)
        except UnclearLabels as error:
            unclear = str(error)
    scores, widths = (
        data.get_column(column) if column else np.full(len(data), np.nan)
        for column in (score_variable(data.domain), width_variable(data.domain))
    )
    space, profiles = Space.of(vectors, distance), []
    for cluster in range(len(titles)):
        progress(Step(0.5 * cluster / len(titles), "Profiling clusters"))
        profiles.append(
            profile(np.flatnonzero(clusters == cluster), vectors, space, truth, scores, widths)
        )

    seen = np.zeros(len(data), bool)
    if (focus := focus_of(data.domain)) and not np.isnan(truth).all():
        hashes[:] = hashes or list(map(str, hashes_of(paths, part(progress, 0.5, 1))))
        seen = has_seen(focus, paths, hashes) & ~np.isnan(truth)
    figures = separation(clusters, np.where(seen, np.nan, truth), locations.source_groups(data))
    rows = leaves_among(np.intersect1d(usable_rows(vectors), np.flatnonzero(clusters >= 0)))
    placer = None
    if len(rows) and vectors.shape[1] > 1:
        placer = Placer(
            feature_domain(data.domain), space, space.points(vectors, rows), clusters[rows]
        )
    return Clustered(
        data,
        paths,
        locations.image_names(data),
        clusters,
        titles,
        profiles,
        truth,
        meanings,
        predicted,
        unclear,
        figures,
        int(seen.sum()),
        placer,
    )


@dataclass(frozen=True)
class ClusterOutputs:
    """Cluster Profiler's outputs. `data` lacks junk clusters; `clusters` has a row for each."""

    selected: Table | None
    data: Table | None
    clusters: Table
    results: Results | None
    model: Model | None


def _summary(found: Clustered, names: list[str], marks: list[str | None]) -> Table:
    titles = ["size", "share of cracks", "mean crack score"]
    titles += [f"median crack width ({found.width_unit})"] if found.width_unit else []
    x = np.array([(len(p.rows), p.crack_share, p.mean_score, p.width) for p in found.profiles])
    x = x[:, : len(titles)]
    table = Table.from_numpy(Domain([ContinuousVariable(title) for title in titles]), x)
    table.name = "clusters"
    columns = (
        tables.categorical(CLUSTER, names),
        tables.categorical("mark", marks, (CRACKED, SOUND, JUNK)),
    )
    return tables.with_metas(table, dict(columns))


def cluster_outputs(
    found: Clustered,
    notes: Mapping[int, Note],
    chosen: list[int],
    predict_cluster: bool,
    _progress: Progress,
) -> ClusterOutputs:
    """The outputs with the notes' names and marks applied, and the `chosen` clusters selected.

    The model predicts cracked or uncracked. It predicts the cluster instead with `predict_cluster`,
    or if some cluster has neither a label nor a mark.
    """
    cluster_notes = [notes.get(cluster, {}) for cluster in range(len(found.titles))]
    names = [
        note.get("name") or title for note, title in zip(cluster_notes, found.titles, strict=True)
    ]
    marks = [note.get("mark") for note in cluster_notes]

    def by_row(values: ArrayLike, otherwise: ArrayLike) -> np.ndarray:
        return np.append(values, otherwise)[found.clusters]

    variable, codes = tables.categorical(CLUSTER, names, list(dict.fromkeys(names)))
    earlier = cluster_column(found.data.domain)
    table = tables.with_metas(
        found.data, {variable: by_row(codes, np.nan)}, [earlier] if earlier else []
    )
    marked = np.array([TRUTH.get(mark or "", np.nan) for mark in marks])
    if found.predicted or not np.isnan(marked).all():
        labels = by_row(marked, np.nan)
        table = labelling.with_truth(table, np.where(np.isnan(labels), found.truth, labels))
    elif found.meanings:
        table.attributes = {**table.attributes, labelling.MEANINGS: dict(found.meanings)}
    junk = by_row([mark == JUNK for mark in marks], False)
    selected = np.isin(found.clusters, chosen)

    results, model = None, None
    if figures := found.separation:
        results = evaluation_results(
            found.data[figures.rows], figures.cracked, figures.probabilities
        )
    probabilities = np.where(np.isnan(marked), [p.crack_share for p in found.profiles], marked)
    probabilities[np.isnan(probabilities) & (np.array(marks, object) == JUNK)] = 0
    if found.placer and (predict_cluster or np.isnan(probabilities).any()):
        model = ClusterModel(found.placer, variable, codes)
    elif found.placer:
        model = ClusterDetector(
            found.placer, probabilities, labelling.label_variable(found.data.domain), found.meanings
        )
    cleaned = (table[~junk] or None) if junk.any() else table
    return ClusterOutputs(
        table[selected] or None, cleaned, _summary(found, names, marks), results, model
    )
