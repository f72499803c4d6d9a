"""Laying overlapping photographs out on one plane, by least squares over all their overlaps.

Overlaps do not say how the plane is tilted, but cameras do: a picture is foreshortened just as much
as its perspective says. Scale cards, and the habit of facing the wall, settle what is left.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.sparse.linalg import spsolve

from ..imaging.homographies import frame_of, jacobians, projected, shifting, zooms
from ..progress import Progress, Step
from .overlaps import Overlap, similarity

# Lengths are in units of half a photograph's diagonal. First the errors that are expected.
MATCH_ERROR, CLICK_ERROR = 0.003, 0.01
USUAL_PERSPECTIVE, CARD_ERROR = 0.15, 0.005
SQUEEZE_ERROR = 0.01  # between a picture's foreshortening and that which its perspective gives
USUAL_FOCAL = 1.3  # a phone's
FOCAL_ERRORS = {True: 0.2, False: 0.7}  # shares of its square, by whether the EXIF gives it
POINTS = 24  # of each overlap
ROUNDS, SETTLED, DAMPING, LONGEST_STEP = 30, 1e-4, 1e-3, 0.3
BASIS = np.eye(9)[:8].reshape(8, 3, 3)  # the ways in which a homography can change
NUDGE = 1e-6


class View(NamedTuple):
    shape: tuple[int, int]  # height and width
    upright: np.ndarray | None = None  # a homography that undoes its slant, if that is known
    focal: float | None = None  # in pixels


def _graph(keys: Sequence[int], overlaps: Sequence[Overlap]) -> sparse.csr_array:
    rows = {key: row for row, key in enumerate(keys)}
    ends = np.reshape([(rows[o.first], rows[o.second]) for o in overlaps], (-1, 2)).astype(np.int32)
    return sparse.csr_array((np.ones(len(ends)), tuple(ends.T)), (len(keys),) * 2)


def groups_of(overlaps: Sequence[Overlap]) -> list[list[Overlap]]:
    """The overlaps, divided into those that hang together."""
    keys = sorted({key for each in overlaps for key in (each.first, each.second)})
    labels = dict(zip(keys, connected_components(_graph(keys, overlaps), False)[1], strict=True))
    groups: dict[int, list[Overlap]] = {label: [] for label in labels.values()}
    for each in overlaps:
        groups[labels[each.first]].append(each)
    return list(groups.values())


def _chained(keys: Sequence[int], overlaps: Sequence[Overlap]) -> list[np.ndarray]:
    """A first layout without perspective, which would run away along a chain."""
    ways = {(way.first, way.second): way for each in overlaps for way in (each, each.reverse)}
    order, parents = breadth_first_order(_graph(keys, overlaps), 0, False)
    placed = {0: np.eye(3)}
    for row in order[1:]:
        way = ways[keys[row], keys[parents[row]]]
        placed[row] = placed[parents[row]] @ similarity(way.here, way.there)
    return [placed[row] for row in range(len(keys))]


def _to_unit(shape: tuple[int, int]) -> np.ndarray:
    """From pixels to coordinates in which the corners lie at a distance of 1 from the centre."""
    factor = 2 / np.hypot(*shape)
    return np.diag([factor, factor, 1]) @ shifting(-shape[1] / 2, -shape[0] / 2)


def _homogeneous(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points, np.ones(len(points))])


def _unslanting(view: View) -> np.ndarray:
    """To its unit coordinates, from those of a square-on view that is as large at its centre."""
    if view.upright is None:
        return np.eye(3)
    upright, centre = view.upright @ np.linalg.inv(_to_unit(view.shape)), np.zeros((1, 2))
    size = zooms(upright, centre)[0]
    return (
        np.linalg.inv(upright) @ shifting(*projected(upright, centre)[0]) @ np.diag([size, size, 1])
    )


def _squeezes(squares: np.ndarray) -> np.ndarray:
    """For matrices of squared lengths, the share by which one direction is longer, as a vector."""
    (a, b), (_, d) = squares.transpose(1, 2, 0)
    return np.column_stack([a - d, 2 * b]) / (a + d)[:, None]


class _Problem:
    """Its unknowns are the homographies from each photograph's unit coordinates to the plane."""

    def __init__(self, views: Mapping[int, View], overlaps: Sequence[Overlap]) -> None:
        rows = {key: row for row, key in enumerate(views)}
        self.units = [_to_unit(view.shape) for view in views.values()]
        self._has_card = np.array([view.upright is not None for view in views.values()])
        self._unslanting = np.array([_unslanting(view) for view in views.values()])
        focals = ((view.focal or 0) * 2 / np.hypot(*view.shape) for view in views.values())
        self._focals = np.array([focal or USUAL_FOCAL for focal in focals]) * ~self._has_card
        self._focal_errors = np.array([FOCAL_ERRORS[bool(view.focal)] for view in views.values()])
        parts = []
        for way in (way for each in overlaps for way in (each, each.reverse)):
            some = slice(None, None, -(-len(way.here) // POINTS))
            a, b = rows[way.first], rows[way.second]
            here = _homogeneous(projected(self.units[a], way.here[some]))
            facts = [a, b, 1 / (CLICK_ERROR if way.is_rough else MATCH_ERROR)]
            there = projected(self.units[b], way.there[some])
            parts.append(np.column_stack([np.tile(facts, (len(here), 1)), here, there]))
        table = np.vstack(parts)
        self._pairs, self._weights = table[:, :2].astype(int), table[:, 2:3]
        self._here, self._there = table[:, 3:6], table[:, 6:]

    def _slants(self, matrices: np.ndarray) -> np.ndarray:
        """For each photograph, two numbers of perspective and two of unexplained squeezing."""
        matrices = matrices @ self._unslanting
        matrices = matrices / matrices[:, 2:, 2:]
        perspectives = matrices[:, 2, :2]
        steps = matrices[:, :2, :2] - matrices[:, :2, 2:] * perspectives[:, None]
        tilts = self._focals[:, None] * perspectives
        expected = np.eye(2) + tilts[:, None] * tilts[..., None]
        return np.hstack(
            [perspectives, _squeezes(steps.swapaxes(1, 2) @ steps) - _squeezes(expected)]
        )

    def _slant_errors(self, slants: np.ndarray) -> np.ndarray:
        foreshortening = self._focals**2 * (slants[:, :2] ** 2).sum(1) / 2
        squeezes = SQUEEZE_ERROR + self._focal_errors * foreshortening
        errors = np.column_stack([np.full(len(slants), USUAL_PERSPECTIVE), squeezes]).repeat(2, 1)
        return np.where(self._has_card[:, None], CARD_ERROR, errors)

    def _misfits(self, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's misfit (x, y), and its derivatives by its two photographs' 16 unknowns."""
        first, second = self._pairs.T
        between = np.linalg.inv(matrices)[second] @ matrices[first]
        moved = np.einsum("pij,pj->pi", between, self._here)
        changes = np.concatenate(
            [
                between @ np.einsum("kij,pj->pik", BASIS, self._here),
                -np.einsum("kij,pj->pik", BASIS, moved),
            ],
            axis=2,
        )
        places = moved[:, :2] / moved[:, 2:]
        slopes = (changes[:, :2] - places[..., None] * changes[:, 2:]) / moved[:, 2, None, None]
        return (places - self._there) * self._weights, slopes * self._weights[..., None]

    def step(self, matrices: np.ndarray) -> np.ndarray:
        """Gauss and Newton's change to each homography, as 8 numbers."""
        count, slants = len(matrices), self._slants(matrices)
        nudged = [self._slants(matrices @ (np.eye(3) + NUDGE * way)) for way in BASIS]
        errors = self._slant_errors(slants)
        blocks = (np.stack(nudged, -1) - slants[..., None]) / NUDGE / errors[..., None]
        of_slants = sparse.bsr_array((blocks, np.arange(count), np.arange(count + 1))).tocsr()
        misfits, slopes = self._misfits(matrices)
        columns = (8 * self._pairs[..., None] + np.arange(8)).reshape(-1, 16).repeat(2, 0)
        starts = np.arange(len(columns) + 1) * 16
        size = len(columns), 8 * count
        of_misfits = sparse.csr_array((slopes.ravel(), columns.ravel(), starts), size)
        normal = of_misfits.T @ of_misfits + of_slants.T @ of_slants
        gradient = of_misfits.T @ misfits.ravel() + of_slants.T @ (slants / errors).ravel()
        damped = sparse.csc_array(normal + DAMPING * sparse.identity(8 * count))
        return -spsolve(damped, gradient).reshape(count, 8)


def _tidied(placed: dict[int, np.ndarray], views: Mapping[int, View]) -> dict[int, np.ndarray]:
    """The layout turned and sized like its most typical photograph, with its corner at (0, 0)."""
    centres = {key: frame_of(view.shape).mean(0, keepdims=True) for key, view in views.items()}
    steps = np.vstack([jacobians(placed[key], centres[key]) for key in placed])
    turns = steps[:, 0, 0] + steps[:, 1, 1] + 1j * (steps[:, 1, 0] - steps[:, 0, 1])
    turns /= abs(turns)
    turn = turns[abs(turns - turns[:, None]).sum(1).argmin()]
    turn *= np.median([zooms(placed[key], centres[key]) for key in placed])
    ends = np.array([(0, 0), (1, 0)], float)
    back = similarity(np.array([(0, 0), (turn.real, turn.imag)]), ends)
    frames = np.vstack(
        [projected(back @ placed[key], frame_of(views[key].shape)) for key in placed]
    )
    back = shifting(*-frames.min(0)) @ back
    return {key: back @ matrix for key, matrix in placed.items()}


def laid_out(
    views: Mapping[int, View], overlaps: Sequence[Overlap], progress: Progress
) -> dict[int, np.ndarray]:
    """For each view, the homography from its pixels to the plane. The overlaps must join all."""
    problem = _Problem(views, overlaps)
    matrices = np.array(_chained(list(views), overlaps)) @ np.linalg.inv(problem.units)
    for number in range(ROUNDS):
        progress(Step(number / ROUNDS, "Laying the photographs out"))
        change = problem.step(matrices)
        longest = np.abs(change[:, [0, 1, 3, 4, 6, 7]]).max()  # a shift is safe at any length
        change *= min(1, LONGEST_STEP / max(longest, SETTLED))
        matrices = matrices @ (np.eye(3) + np.tensordot(change, BASIS, 1))
        if longest < SETTLED:
            break
    return _tidied(dict(zip(views, matrices @ problem.units, strict=True)), views)
