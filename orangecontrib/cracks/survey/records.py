"""One photograph of a survey to its record in the file, and back.

Reading raises ValueError for values that the schema admits, but that make no sense together.
"""

import math
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from typing import Any

import numpy as np
from msgspec import to_builtins
from msgspec.structs import asdict

from ..imaging.exif import Capture
from ..imaging.found_scale import FoundScale
from ..imaging.reading import MAX_PIXELS
from ..measuring.cracks import STATION, Crack
from ..measuring.findings import LATTICE, Findings
from ..measuring.quality import Quality
from . import schema
from .assessment import Assessment, Criteria, Photograph
from .polygons import closed
from .review import Review
from .scales import ScaleInput

STORED_STATION = STATION.newbyteorder("<")
OVERHANG = 2000  # pixels by which the course of a very wide crack may leave the photograph
LONGEST_REVIEW = 20_000_000  # pixels, of all its lines
AS_DICTS = ("defects", "steps", "widest", "other_defects", "defect_notes")  # fields of a review


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def scale_record(scale: ScaleInput | None) -> schema.Scale | None:
    if scale is None:
        return None
    # JSON has no infinity, which a table's column may hold.
    return schema.Scale(**{**vars(scale), "value": float(np.nan_to_num(scale.value))})


def _listed(scale: schema.Scale | schema.FoundScale) -> dict[str, Any]:
    return {**asdict(scale), "spread": scale.spread and list(scale.spread)}


def scale_in(record: schema.Scale | None) -> ScaleInput | None:
    return ScaleInput(**_listed(record)) if record else None


def _defect_record(crack: Crack) -> schema.Defect:
    stations = crack.stations.astype(STORED_STATION, copy=False).tobytes()
    score, kind = crack.score if crack.is_found else None, crack.kind
    return schema.Defect(crack.number, kind, stations, score, crack.drawn_as)  # type: ignore[arg-type]


def _cracks_in(records: list[schema.Defect], shape: tuple[int, int], drawn: bool) -> list[Crack]:
    right, bottom, far = shape[1] + OVERHANG, shape[0] + OVERHANG, max(shape) + OVERHANG
    least = np.array([-OVERHANG, -OVERHANG, 0, 0, 0, 0, 0], "f4")
    most = np.array([right, bottom, far, far, far, np.inf, schema.FARTHEST], "f4")
    cracks = []
    for record in records:
        stations = np.frombuffer(record.stations, STORED_STATION)
        values = stations.view("<f4").reshape(len(stations), len(least))
        is_sound = ((values >= least) & (values <= most)).all() and stations["step"].any()
        _require(is_sound, f"the stations of crack {record.number} are damaged")
        _require(drawn == (record.score is None) == bool(record.drawn_as), "a crack has no origin")
        score = math.nan if record.score is None else record.score
        drawn_as: Any = record.drawn_as
        cracks.append(Crack(stations, score, drawn_as, record.number, record.kind))
    return cracks


def _findings_record(photo: Assessment) -> schema.Findings:
    found = photo.findings
    return schema.Findings(
        photo.hash,
        photo.file_hash,
        found.shape,
        found.score,
        found.flagged,
        list(map(_defect_record, found.cracks)),
        list(map(_defect_record, found.possible)),
        found.mask_runs.astype("<u4", copy=False).tobytes(),
        schema.Quality(**vars(found.quality)),
        schema.Capture(**vars(found.capture)),
        None if found.surface is None else found.surface.astype("<i4").tobytes(),
        schema.FoundScale(**vars(found.scale)) if found.scale else None,
    )


def _findings_in(record: schema.Findings) -> Findings:
    shape, runs, surface = record.shape, np.frombuffer(record.mask_runs, "<u4"), None
    _require(math.prod(shape) <= MAX_PIXELS, "it is too large")
    _require(runs.sum(dtype=np.int64) <= math.prod(shape), "its mask is damaged")
    if record.surface is not None:
        surface = np.frombuffer(record.surface, "<i4").reshape(-1, 2)
        is_inside = ((surface >= 0) & (surface < shape[::-1])).all()
        _require(is_inside and len(surface) <= LATTICE**2, "its surface is damaged")
    if record.capture.time is not None:
        datetime.fromisoformat(record.capture.time)
    return Findings(
        shape,
        record.score,
        record.flagged,
        _cracks_in(record.cracks, shape, drawn=False),
        Quality(**asdict(record.quality)),
        Capture(**asdict(record.capture)),
        surface,
        _cracks_in(record.possible, shape, drawn=False),
        runs,
        record.pixel_hash,
        FoundScale(**_listed(record.scale)) if record.scale else None,
    )


def _review_record(literal: dict[str, Any]) -> dict[str, Any]:
    """The literal is the record, but that a gauge reading's values get names."""
    record = dict(literal)
    if "gauges" in record:
        record["gauges"] = [schema.Gauge(*gauge) for gauge in record["gauges"]]
    if "originals" in record:
        record["originals"] = list(map(_review_record, record["originals"]))
    return record


def _review_in(record: schema.OriginalReview) -> Review:
    outlines: Iterable[Any] = chain(
        record.traced,
        record.confirmed,
        (each.lines for each in (*record.gauges, *record.widest, *record.steps)),  # type: ignore[attr-defined]
        (step.rest for step in record.steps),
    )
    others = (closed(other.corners) for other in record.other_defects)  # type: ignore[arg-type]
    lines: Iterable[Any] = chain(record.rejected, record.dismissed, others, *outlines)
    length = sum(sum(map(math.dist, line, line[1:])) for line in lines)
    _require(length <= LONGEST_REVIEW, "the lines of its review are too long")
    ordered = all(left <= right and top <= bottom for left, top, right, bottom in record.excluded)
    _require(ordered, "an excluded region is inside out")
    ranged = all(each.low <= each.width <= each.high for each in record.widest)
    _require(ranged, "a chosen width lies outside its range")
    values, scale = asdict(record), scale_in(record.scale)
    values |= {
        "scale": scale.literal() if scale else {},
        "gauges": [[g.x, g.y, g.millimetres, *filter(None, [g.lines])] for g in record.gauges],
        **{name: to_builtins(values[name]) for name in AS_DICTS},
        "reviewers": {name: time.isoformat() for name, time in record.reviewers.items()},
        "originals": [_review_in(each).literal() for each in values.get("originals", ())],
    }
    return Review(**values)


def assessed_fields(photo: Assessment) -> dict[str, Any]:
    """The fields of `schema.Photograph` that only a readable photograph has."""
    return {
        "findings": _findings_record(photo),
        "review": _review_record(photo.review.literal()) or None,
        "drawn": list(map(_defect_record, photo.drawn)),
    }


def assessment_in(
    record: schema.Photograph, photograph: Photograph, criteria: Criteria
) -> Assessment:
    """The assessment that a readable photograph's record holds."""
    if record.findings is None or not record.path:
        raise ValueError("it has no findings, or no path")
    findings = _findings_in(record.findings)
    review = _review_in(record.review) if record.review else Review()
    drawn = _cracks_in(record.drawn, findings.shape, drawn=True)
    numbers = [crack.number for crack in (*findings.cracks, *findings.possible, *drawn)]
    _require(len(set(numbers)) == len(numbers), "two cracks have one number")
    measured = [crack.drawn_as for crack in drawn]
    _require(all(lines in measured for lines in review.traced), "a traced crack is not measured")
    return Assessment(photograph, record.findings.file_hash, findings, review, drawn, criteria)
