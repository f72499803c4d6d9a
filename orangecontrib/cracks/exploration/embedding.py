"""Embedding images as vectors, locally. Torch is loaded only if a vector is not in the cache."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from ..detection.builtin import builtin_detector
from ..detection.detector import Detector
from ..detection.model_file import from_bytes
from ..detection.scoring import MapJob
from ..detection.stand_in import NEGLIGIBLE, share_seen
from ..errors import CrackError
from ..execution.jobs import Job, Source
from ..execution.runner import CACHED, RunOptions, collect, compute_each
from ..files import PathLike
from ..imaging.reading import Skipped, resize
from ..networks import weights
from ..networks.catalog import WHOLE_IMAGE_NETWORKS, Backbone
from ..progress import Progress, part, silent
from .neighbours import unit_rows

if TYPE_CHECKING:
    from ..detection.mapping import Window

CRACK_FOCUSED, GENERAL_FOCUSED = FOCUSED = ("crack-focused", "crack-focused-general")
NETWORKS = {
    CRACK_FOCUSED: "Crack-focused",
    GENERAL_FOCUSED: "Crack-focused (ConvNeXt-T)",
    **{name: backbone.title for name, (backbone, _) in WHOLE_IMAGE_NETWORKS.items()},
}
FOCUS_CELLS = 8
SCORE_WEIGHT = 1.5  # of the crack score, against 1 for all the features together


@dataclass(frozen=True)
class Embedder:
    """The settings that turn an image into a vector, whatever other images it comes with.

    With a `focus` detector, the vector is the mean features of the `cells` hottest cells, followed
    by two values for the score. Otherwise it is the backbone's output for the image resized to a
    square of `side` pixels. Saved classifiers pickle an Embedder, so its fields must not be
    renamed.
    """

    name: str
    backbone: Backbone
    side: int = 0
    focus: Detector | None = None
    cells: int = FOCUS_CELLS
    score_weight: float = SCORE_WEIGHT


@dataclass(frozen=True)
class Embeddings:
    """The vectors, as (image, feature), of the readable files. `rows` are those files' indices."""

    rows: np.ndarray
    vectors: np.ndarray
    scores: np.ndarray | None  # the focus detector's score for each vector, if there is one
    hashes: list[str]
    skipped: list[Skipped]


@functools.cache
def _shipped(name: str) -> Detector:
    return from_bytes(files(__package__).joinpath(f"{name}.fcdd").read_bytes())


def stand_in_focus(
    builtin: Detector, paths: Sequence[PathLike], progress: Progress = silent
) -> Detector | None:
    """The stand-in detector, if `builtin` was trained on clearly more of these images, or None.

    The stand-in was trained without SDNET2018, so figures on that set need leave nothing out.
    """
    seen = share_seen(builtin, paths, progress)
    if seen > NEGLIGIBLE and seen > share_seen(_shipped("stand-in"), paths, progress) + NEGLIGIBLE:
        return _shipped("stand-in")
    return None


def default_focus(network: str, paths: Sequence[PathLike], truth: np.ndarray) -> Detector | None:
    """The stand-in focus, if these images have labels and the built-in network has seen them."""
    if network != CRACK_FOCUSED or np.isnan(truth).all():
        return None
    return stand_in_focus(builtin_detector(), paths)


def embedder_for(
    network: str = CRACK_FOCUSED,
    focus: Detector | None = None,
    weights_file: PathLike | None = None,
) -> Embedder:
    """The embedder for a name in NETWORKS.

    `focus` replaces a crack-focused network's own detector. `weights_file` is for the others only.
    """
    if network not in NETWORKS:
        raise CrackError(f"There is no network '{network}'. Choose one of {', '.join(NETWORKS)}.")
    if network in FOCUSED:
        if weights_file:
            raise CrackError("Crack-focused uses its detector's weights, not a file of others.")
        focus = focus or (builtin_detector() if network == CRACK_FOCUSED else _shipped("focus"))
        return Embedder(network, focus.backbone, focus=focus)
    backbone, side = WHOLE_IMAGE_NETWORKS[network]
    return Embedder(
        network, weights.with_file(backbone, weights_file) if weights_file else backbone, side
    )


class _WholeImageJob:
    result_type = np.ndarray

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.identity = embedder, repr((embedder.backbone.identity, embedder.side))

    def __call__(self, source: Source, progress: Progress) -> np.ndarray:
        from ..networks.frozen import frozen_network

        side = self._embedder.side
        square = resize(source.pixels, side, side)
        network = frozen_network(self._embedder.backbone, part(progress, 0, 0), side)
        return network(square[None]).float().cpu().numpy().ravel()


class _FocusedJob:
    """The job that computes the mean features of an image's hottest cells, and then its score."""

    result_type = np.ndarray

    def __init__(self, focus: Detector, cells: int) -> None:
        self._maps, self._cells = MapJob(focus), cells
        self.identity = repr((focus.map_identity, focus.pooling, cells))

    def __call__(self, source: Source, progress: Progress) -> np.ndarray:
        pixels, cells = source.pixels, self._cells
        best: list[tuple[float, np.ndarray]] = []

        def watch(window: "Window") -> None:
            inside = window.cells(self._maps.detector.backbone.stride)
            features, heat = window.features, window.heat[inside]
            places = zip(*np.unravel_index(heat.argsort(None)[-cells:], heat.shape), strict=True)
            best.extend((heat[y, x], features[:, y, x].copy()) for y, x in places)
            best[:] = sorted(best, key=lambda cell: cell[0])[-cells:]

        heat = self._maps.mapper(progress)(pixels, progress, watch)
        source.store(self._maps, heat)  # cache the map too, for a viewer or Crack Measure
        pooled = np.mean([features for _, features in best], axis=0)
        return np.append(pooled, np.float32(self._maps.detector.pooling(heat)))


def _focused(
    embedder: Embedder, focus: Detector, pooled: np.ndarray, scores: np.ndarray
) -> np.ndarray:
    # The score becomes a point on a half circle, as the cosine distance ignores a vector's length.
    angle = np.pi * focus.probability(scores)
    score_point = embedder.score_weight * np.column_stack([-np.cos(angle), np.sin(angle)])
    return np.hstack([unit_rows(pooled), score_point], dtype=np.float32)


def embed(
    embedder: Embedder,
    paths: Sequence[PathLike],
    progress: Progress = silent,
    run_options: RunOptions = CACHED,
) -> Embeddings:
    """Embed image files, skipping unreadable ones."""
    focus = embedder.focus
    job: Job = _FocusedJob(focus, embedder.cells) if focus else _WholeImageJob(embedder)
    found = collect(compute_each(paths, job, "Embedding", progress, run_options), len(paths))
    vectors, scores = found.values, None
    if focus and len(vectors):
        scores = vectors[:, -1].astype(float)
        vectors = _focused(embedder, focus, vectors[:, :-1], scores)
    return Embeddings(found.rows, vectors, scores, found.hashes, found.skipped)
