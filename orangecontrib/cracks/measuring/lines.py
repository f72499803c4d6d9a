"""From a rough centre line and the photograph's brightness to a crack's course and widths."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from .cracks import STATION, Crack
from .profiles import ACROSS, SPACING, Dips, brightness, normals_of, smooth
from .widths import STRETCHES, dips_along, holes_in, sustained, widths_along

PROFILES_A_STATION = 3
WIDEST_TRACED = 40
PALE = 0.1  # of the concrete's light
FAINTEST_SHOWN = 0.3  # of the usual dip
LEAST_SEEN = 0.25  # of a crack's length
LONGEST_STRAY, ABRUPT = 60, 5  # pixels; profiles


def _smooth_line(points: np.ndarray, pixels: float) -> np.ndarray:
    """Its ends stay where they are."""
    pad = int(4 * pixels / SPACING) + 1
    longer = np.pad(points, ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return smooth(longer, pixels)[pad:-pad]


def _along(points: np.ndarray) -> np.ndarray:
    return np.r_[0, np.linalg.norm(np.diff(points[:, :2], axis=0), axis=1).cumsum()]


def evenly(line: np.ndarray, spacing: float = SPACING) -> np.ndarray:
    """The same line, and any further columns, at even steps."""
    along = _along(line)
    places = np.linspace(0, along[-1], max(round(along[-1] / spacing), 3) + 1)
    return np.column_stack([np.interp(places, along, column) for column in line.T])


def _centred(grey: np.ndarray, points: np.ndarray, half: np.ndarray) -> np.ndarray:
    size = float(np.median(half))
    dips = Dips.along(grey, points, half, 1.2)
    shift = np.clip(ndimage.median_filter(dips.centre, 3), -half, half)
    # Rubble pulls the darkest place from side to side, which is no part of a crack's length.
    shift = smooth(shift, np.percentile(half, 80) * 0.6)
    moved = points + normals_of(points, 2 + size / 3) * shift[:, None]
    return _smooth_line(moved, 1.3 + size / 8)


def _ink(grey: np.ndarray, points: np.ndarray, normals: np.ndarray, half: float) -> np.ndarray:
    """How much darker than its surroundings the band along a line is, place by place."""
    light = brightness(grey, points, normals, ACROSS * (2 * half + 4))
    band = np.abs(ACROSS) * (2 * half + 4) <= half
    return np.median(light[:, ~band]) - light[:, band].mean(1)


def _tip(grey: np.ndarray, points: np.ndarray, half: float) -> np.ndarray:
    """Where the crack ends beyond the last point: thinning eats half a width off each end."""
    back = min(int((3 + half) / SPACING) + 1, len(points) - 1)
    heading = points[-1 - back // 2] - points[max(-1 - 2 * back, -len(points))]
    heading /= max(np.linalg.norm(heading), 1e-9)
    steps = np.arange(-back * SPACING, 3 * half + 10, 0.5)
    ahead = points[-1] + steps[:, None] * heading
    normals = np.broadcast_to(heading[::-1] * (-1, 1), ahead.shape)
    ink = ndimage.uniform_filter1d(_ink(grey, ahead, normals, half), 3)
    inside = ((ahead >= -0.5) & (ahead <= np.array(grey.shape[::-1]) - 0.5)).all(1)
    # A round end keeps most of its width for a while, and that while is no length.
    share = 0.6 + 0.2 * min(half / 6, 1)
    over = (steps > 0) & ((ink < share * np.median(ink[steps <= 0])) | ~inside)
    return ahead[over.argmax() - 1] if over.any() else points[-1]


def _stray_end(ink: np.ndarray) -> int:
    """How many of the last profiles have run off the crack's abrupt end into the grain."""
    tail = ink[-int(LONGEST_STRAY / SPACING) :]
    if len(ink) < 3 * len(tail):
        return 0
    before = np.median(ink[-2 * len(tail) : -len(tail)])
    strong = np.flatnonzero(np.abs(tail / (before + 1e-6) - 1) < 0.25)
    weak = np.flatnonzero(tail < 0.5 * before)
    for first in weak[(weak > 0) & np.isin(weak - 1, weak, invert=True)]:
        last = strong[strong < first].max(initial=-ABRUPT)
        if first - last < ABRUPT and tail[first:].mean() < 0.6 * before:
            return len(tail) - 1 - last
    return 0


def _course(grey: np.ndarray, line: np.ndarray, is_branch: bool) -> tuple[np.ndarray, np.ndarray]:
    line = evenly(line)
    half = smooth(line[:, 2], 5)
    ink = smooth(_ink(grey, line[:, :2], normals_of(line[:, :2], 3), np.median(half)), 1.2)
    # A skeleton also swerves into a corner at each end.
    first, last = (
        min(_stray_end(ink[::way]) or int(half[::way][-12:].max() / SPACING), (len(line) - 4) // 3)
        for way in (-1, 1)
    )
    kept = slice(0 if is_branch else first, len(line) - last)
    half = smooth(line[kept, 2], 5)
    points = _smooth_line(line[kept, :2], 1.5 + np.median(half) / 4)
    points = _centred(grey, _centred(grey, points, half), half)
    start = points[0] if is_branch else _tip(grey, points[::-1], half[0])
    points = np.vstack([start, points, _tip(grey, points, half[-1])])
    line = evenly(np.column_stack([points, np.r_[half[0], half, half[-1]]]))
    return line[:, :2], line[:, 2]


def _stations(
    points: np.ndarray, widths: np.ndarray, clear: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    starts = np.arange(0, len(points), PROFILES_A_STATION)
    stations = np.zeros(len(starts), STATION)
    middles = np.minimum(starts + 1, len(points) - 1)
    stations["x"], stations["y"] = points[middles].T
    stations["step"] = np.add.reduceat(np.gradient(_along(points)), starts)
    stations["step"] *= (len(points) - 1) / len(points)
    for name, values, typical in zip(STRETCHES, widths, usual, strict=True):
        stations[name] = 0.99 * typical  # a line with no clear place is never the widest
        if clear.any():
            steady = sustained(values[clear], typical, STRETCHES[name])
            stations[name] = np.interp(middles, np.flatnonzero(clear), steady)
    stations["low"] = np.minimum(stations["low"], stations["width"])
    stations["high"] = np.maximum(stations["high"], stations["width"])
    return stations


def _unclear(points: np.ndarray, half: np.ndarray, forks: np.ndarray) -> np.ndarray:
    along = _along(points)
    unclear = np.minimum(along, along[-1] - along) < half + 2
    if len(forks):
        distance, nearest = KDTree(forks[:, :2]).query(points)
        unclear |= distance < 2 * forks[nearest, 2] + 3
    return unclear


def _masked(points: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    if mask is None:
        return np.ones(len(points), bool)
    return ndimage.map_coordinates(mask, points.T[::-1], order=0, mode="nearest")


def measure(
    grey: np.ndarray, lines: list[np.ndarray], mask: np.ndarray | None, score: float
) -> Crack:
    """`lines` are as `trees_of` gives them. Widths pass over forks, holes, ends or gaps.

    A gap in the mask where no crack shows adds no length either.
    """
    forks = np.array([line[0] for line in lines[1:]]).reshape(-1, 3)
    courses, widths, seen, clear, shown = [], [], [], [], []
    for number, line in enumerate(lines):
        points, half = _course(grey, line, is_branch=number > 0)
        dips = dips_along(grey, points, half)
        courses.append(points)
        widths.append(widths_along(dips))
        seen.append(dips.seen)
        masked, plain = _masked(points, mask), ~holes_in(widths[-1][0])
        clear.append(dips.seen & masked & plain & ~_unclear(points, half, forks))
        shown.append(masked | (dips.area >= FAINTEST_SHOWN * np.median(dips.area)))
    if np.concatenate(seen).mean() < LEAST_SEEN:  # it may be one edge of something far wider
        clear = [np.zeros_like(places) for places in seen]
    elif not any(map(np.any, clear)):
        clear = seen
    known = np.hstack(widths)[:, np.concatenate(clear)]
    usual = np.median(known, 1) if known.size else np.array([0, 0, np.inf])
    parts = [_stations(*part, usual) for part in zip(courses, widths, clear, strict=True)]
    for number, part in enumerate(parts):
        part["line"] = number
    kept = [np.logical_or.reduceat(s, np.arange(0, len(s), PROFILES_A_STATION)) for s in shown]
    return Crack(np.concatenate(parts)[np.concatenate(kept)], score)


def is_pale(grey: np.ndarray, line: np.ndarray) -> bool:
    """Whether a line of (x, y, half-width) is lighter than the concrete, and nowhere dark."""
    half = float(np.median(line[:, 2]))
    offsets = ACROSS * (2 * half + 4)
    light = brightness(grey, line[::4, :2], normals_of(line[:, :2], 4)[::4], offsets)
    inside, concrete = light[:, np.abs(offsets) <= half], np.median(light[:, [0, -1]], 1) + 1
    lighter, darker = inside.max(1) / concrete - 1, 1 - inside.min(1) / concrete
    return bool(np.median(lighter) > max(PALE, 3 * np.median(darker)))


def followed(grey: np.ndarray, clicks: np.ndarray) -> np.ndarray:
    """The darkest line near a few points (x, y), as `measure` takes it."""
    from skimage.graph import route_through_array

    pieces = []
    for number in range(len(clicks) - 1):
        straight = evenly(clicks[number : number + 2], 1)
        room = int(np.clip(len(straight) / 5, 3, WIDEST_TRACED))
        offsets, normals = np.arange(-room, room + 1.0), normals_of(straight, 1)
        light = ndimage.gaussian_filter(brightness(grey, straight, normals, offsets), 1)
        cost = ((light + 1) / (np.median(light) + 1)) ** 6 + 0.01
        route = route_through_array(cost, (0, room), (len(straight) - 1, room))[0]
        along, across = np.array(route).T
        pieces.append(straight[along] + normals[along] * offsets[across, None])
    points = _smooth_line(evenly(np.vstack(pieces)), 2)
    half = np.full(len(points), 2.0)
    for _ in range(5):  # a profile that is too short sees only part of a wide crack
        half = np.full(
            len(points), np.median(Dips.along(grey, points, half * 1.5, 3).apparent) / 2 + 1
        )
    return np.column_stack([points, np.minimum(half, WIDEST_TRACED)])
