"""The cracks of a mosaic: each once, from all the photographs that show a part of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from ..imaging.homographies import frame_of, jacobians, projected, zooms
from ..measuring.cracks import NEVER_WIDEST, Crack
from ..measuring.findings import SHORTEST
from ..registration.overlaps import Overlap
from .grading import AUTOMATIC, REVIEWED, Graded, grade
from .mosaics import Mosaic, Photos
from .notes import Said
from .outlines import SHORTEST_REST, stretches
from .widest import has_chosen_width

FINER = 1.3  # a view that shows this much finer detail overrules another one's widths
LEAST_SHARED = 3  # times an overlap's slack; cracks that only cross share less


class Sighting(NamedTuple):
    """A crack as one photograph shows it."""

    photo: int  # the place in the survey's `photographs`
    graded: Graded
    counted: Crack  # the stretches whose length is taken from this photograph; there may be none


@dataclass(frozen=True, eq=False)
class WholeCrack(Graded):
    """It has the number, the pixels and the width of its first sighting, which is the widest."""

    sightings: Sequence[Sighting]
    said: Said  # the notes on all of them
    others: str  # the other sightings, in words


def partners(
    cracks: Sequence[Crack], others: Sequence[Crack], way: Overlap
) -> Iterator[tuple[int, int, np.ndarray]]:
    """Each crack and each of `others` that it runs along, by their places, with those stations.

    The cracks are in the overlap's first photograph, and the others in its second.
    """
    if not cracks or not others:
        return
    owners = np.repeat(np.arange(len(others)), [len(other.stations) for other in others])
    reach = way.slack + np.concatenate([other.stations["width"] for other in others]) / 2
    tree = KDTree(np.vstack([other.points for other in others]))
    for number, crack in enumerate(cracks):
        distances, nearest = tree.query(way.across(crack.points), distance_upper_bound=reach.max())
        nearest = np.minimum(nearest, len(owners) - 1)
        beside = np.where(distances < reach[nearest], owners[nearest], -1)
        for other in np.unique(beside[beside >= 0]).tolist():
            along = beside == other
            shared = crack.stations["step"][along].sum() * way.zoom
            shorter = min(crack.length * way.zoom, others[other].length)
            if shared >= min(LEAST_SHARED * way.slack, shorter / 2):
                yield number, other, along


class _View:
    """A sighting, while it is weighed against the others."""

    def __init__(self, index: int, graded: Graded, mosaic: Mosaic, photos: Photos) -> None:
        self.index, self.graded, self.photo = index, graded, photos[index]
        self.placement, crack = mosaic.placements[index], graded.crack
        self.zoom = float(np.median(zooms(self.placement, crack.points)))
        self.detail = self.zoom * self.photo.findings.quality.finest
        known = 1 + has_chosen_width(crack) if crack.is_measurable else 0
        self.authority = known if graded.gauge is None else 3
        self.rank = -self.authority, self.detail, -crack.length * self.zoom, index
        self.repeated, self.overruled = np.zeros((2, len(crack.stations)), bool)
        self.is_vouched = np.full(len(crack.stations), graded.reviewed)

    def meets(self, other: "_View", along: np.ndarray) -> None:
        """Notes that `other` shows these of its stations too."""
        self.repeated |= along & (other.rank < self.rank)
        self.is_vouched |= along & other.graded.reviewed
        is_finer = other.authority == self.authority < 2 and FINER * other.detail < self.detail
        self.overruled |= along & (other.authority > self.authority or is_finer)

    def _left(self, taken: np.ndarray, shortest: float) -> np.ndarray:
        return stretches(self.graded.crack, ~taken, shortest) if taken.any() else ~taken

    @property
    def counted(self) -> np.ndarray:
        return self._left(self.repeated, SHORTEST)

    def measured(self) -> Graded | None:
        """Its stretches that no better view shows, graded. Views that are alike all count."""
        kept = self._left(self.overruled, SHORTEST_REST)
        if kept.all() or self.graded.gauge is not None:
            return self.graded
        limits = self.photo.scale, self.photo.criteria.standard, self.photo.criteria.unit
        crack = self.graded.crack.only(kept)
        return grade(crack, (), *limits, self.graded.status) if kept.any() else None

    def in_pixels_of(self, lead: "_View") -> Crack:
        """Its counted stretches in another photograph's pixels, as if that one were larger."""
        centre = frame_of(lead.photo.findings.shape).mean(0, keepdims=True)
        back = np.linalg.inv(jacobians(lead.placement, centre)[0])
        crack = self.graded.crack.only(self.counted)
        stations, on_plane = crack.stations.copy(), projected(self.placement, crack.points)
        places = (on_plane - projected(lead.placement, centre)) @ back.T + centre
        stations["x"], stations["y"] = places.T
        for name in ("step", "width", "low", "high"):
            stations[name] *= self.zoom / lead.zoom
        return replace(crack, stations=stations)


def _joined(widest: Crack, rest: Sequence[Crack]) -> Crack:
    """`rest` as one crack, which is widest where `widest` is."""
    whole = Crack.of_pieces(rest).stations
    peak = widest.stations[[widest.stations["width"].argmax()]]
    peak["step"], peak["line"] = 0, whole["line"][0]
    peak["low"], peak["high"] = widest.width_range
    whole["width"] = np.minimum(whole["width"], NEVER_WIDEST * widest.max_width)
    for name in ("low", "high"):
        whole[name] = np.minimum(whole[name], peak[name])
    return replace(widest, stations=np.concatenate([peak, whole]))


def _whole(views: list[_View]) -> WholeCrack:
    measured = {view: graded for view in views if (graded := view.measured())}
    lead = max(
        measured, key=lambda v: (*measured[v].urgency[:2], measured[v].crack.max_width * v.zoom)
    )
    widest, views = measured[lead], [lead, *(view for view in views if view is not lead)]
    counting = [view for view in views if view.counted.any()]
    crack = _joined(widest.crack, [view.in_pixels_of(lead) for view in counting])
    surfaces = [v.graded.surface.only(v.counted) for v in counting if v.graded.surface]
    surface = _joined(widest.surface, surfaces) if widest.surface else None
    vouched = np.concatenate([view.is_vouched[view.counted] for view in counting]).mean() > 0.5
    status = REVIEWED if vouched else AUTOMATIC if widest.reviewed else widest.status
    notes = [view.photo.said_of(view.graded) for view in views]
    texts = dict.fromkeys(note.text for note in notes if note.text)
    return WholeCrack(
        **vars(replace(widest, crack=crack, surface=surface, status=status)),
        sightings=[Sighting(v.index, v.graded, v.graded.crack.only(v.counted)) for v in views],
        said=Said("\n".join(texts), any(note.is_urgent for note in notes)),
        others="; ".join(f"{v.photo.photograph.name} #{v.graded.number}" for v in views[1:]),
    )


def whole_cracks(mosaic: Mosaic, photos: Photos) -> list[tuple[int, Graded]]:
    """Each crack with its widest photograph's place, the worst first.

    A stretch is left out only where another photograph has a crack in the same place.
    """
    views = {
        index: [_View(index, graded, mosaic, photos) for graded in photos[index].cracks]
        for index in mosaic.placements
        if photos[index].cracks
    }
    same = DisjointSet(view for each in views.values() for view in each)
    for way in mosaic.ways(photos, list(views)):
        ours, theirs = views[way.first], views[way.second]
        cracks, others = ([view.graded.crack for view in side] for side in (ours, theirs))
        for one, other, along in partners(cracks, others, way):
            ours[one].meets(theirs[other], along)
            same.merge(ours[one], theirs[other])
    rows: list[tuple[int, Graded]] = []
    for group in (sorted(subset, key=lambda view: view.rank) for subset in same.subsets()):
        if group[1:]:
            rows.append(((whole := _whole(group)).sightings[0].photo, whole))
        else:
            rows.append((group[0].index, group[0].graded))
    return sorted(rows, key=lambda row: row[1].urgency, reverse=True)


def sightings_of(index: int, graded: Graded) -> Sequence[Sighting]:
    """The sightings of a crack that is listed under the photograph at `index`."""
    if isinstance(graded, WholeCrack):
        return graded.sightings
    return [Sighting(index, graded, graded.crack)]
