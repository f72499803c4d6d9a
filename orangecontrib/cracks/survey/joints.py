"""The mask follows any dark line, so it runs on along the joints that a crack meets."""

import numpy as np
from scipy import ndimage

from .warmth import Warmth

SHORTEST, STEP = 18, 4  # points
WAVER = 0.8  # pixels
LEAST_TURN = np.radians(40)


def _straight_end(points: np.ndarray, allowed: float) -> int:
    """How many of the last points lie along a ruler."""
    count = 0
    for longer in range(SHORTEST, len(points) + STEP, STEP):
        tail = points[-longer:] - points[-longer:].mean(0)
        across = np.linalg.eigh(tail.T @ tail)[1][:, 0]
        if np.abs(tail @ across).max() > allowed:
            break
        count = len(tail)
    return count


def _cut(line: np.ndarray, warmth: Warmth) -> np.ndarray:
    """Without its last stretch, if that is straight, cool, and sets off at an angle."""
    half = float(np.median(line[-SHORTEST:, 2]))
    points = ndimage.uniform_filter1d(line[:, :2], 5, 0, mode="nearest")
    points = points[: max(len(points) - int(half) - 2, 1)]  # a skeleton swerves at its end
    count = _straight_end(points, WAVER + half / 6)
    if not count or warmth.is_hot(line[-count // 3 :, :2]):
        return line
    rest = len(points) - count
    if rest < SHORTEST + 2 * half:
        return line[:0]
    before, after = points[rest] - points[max(rest - 2 * SHORTEST, 0)], points[-1] - points[rest]
    cosine = before @ after / (np.linalg.norm(before) * np.linalg.norm(after) + 1e-9)
    return line[: rest + STEP // 2] if cosine < np.cos(LEAST_TURN) else line


def without_joints(lines: list[np.ndarray], warmth: Warmth) -> list[np.ndarray]:
    """Of one crack's lines, as `centre_lines` gives them."""
    main, *branches = (_cut(line, warmth) for line in lines)
    main = _cut(main[::-1], warmth) if len(main) else main
    return [line for line in (main, *branches) if len(line)]
