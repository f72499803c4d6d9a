"""The layout of survey.json, with the limits on every value. doc/survey-file.md describes it.

Saved surveys hold these names: to change one, raise `VERSION` and migrate the older files.
"""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

FORMAT = "orange3-cracks survey"
VERSION = 3  # each version only adds keys, so this layout reads them all
FARTHEST = 200_000_000  # pixels; more than any photograph's side
MOST_PHOTOGRAPHS, MOST_LINES, MOST_BY_HAND = 200_000, 200_000, 2_000

Coordinate = (
    Annotated[int, Meta(ge=-FARTHEST, le=FARTHEST)]
    | Annotated[float, Meta(ge=-FARTHEST, le=FARTHEST)]
)
Point = Annotated[list[Coordinate], Meta(min_length=2, max_length=2)]
Box = Annotated[list[Coordinate], Meta(min_length=4, max_length=4)]
Line = Annotated[list[Point], Meta(min_length=2)]
Lines = Annotated[list[Line], Meta(min_length=1)]
Polygon = Annotated[list[Point], Meta(min_length=3, max_length=MOST_BY_HAND)]
FewPoints = Annotated[list[Point], Meta(min_length=1, max_length=100)]
Size = Annotated[float, Meta(ge=0, le=1e12)]
Positive = Annotated[float, Meta(ge=1e-12, le=1e12)]
Count = Annotated[int, Meta(ge=1, le=FARTHEST)]
Number = Annotated[float, Meta(ge=-1e12, le=1e12)]
Homography = Annotated[list[Number], Meta(min_length=9, max_length=9)]
Spread = tuple[Number, Number, Size]
Hash = Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
Path = Annotated[str, Meta(pattern=r"\A[^\0]*\Z")]


class Stamp(Struct):
    """What every version of the file has."""

    format: str
    version: int


class Part(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A damaged key is refused, since to pass over it could drop a review."""


class Scale(Part):
    kind: Literal["mm_per_pixel", "distance_m"]
    value: float
    source: str
    error: Size
    homography: Homography | None = None
    spread: Spread | None = None


class FoundScale(Part):
    source: str
    homography: Homography | None = None
    error: Size = 0.0
    spread: Spread | None = None


class Defect(Part):
    number: Count
    kind: Literal["crack"]
    stations: bytes
    score: Size | None = None
    drawn_as: Lines | None = None


class Quality(Part):
    brightness: Size
    detail: Size
    blur: Size
    side: int
    covered: Annotated[float, Meta(ge=0, le=1)]


class Capture(Part):
    time: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    focal_mm: float | None = None
    focal_px: Positive | None = None
    doubt: str | None = None


class Findings(Part):
    pixel_hash: Hash
    file_hash: Hash
    shape: tuple[Count, Count]
    score: Size
    flagged: bool
    cracks: Annotated[list[Defect], Meta(max_length=MOST_LINES)]
    possible: Annotated[list[Defect], Meta(max_length=MOST_LINES)]
    mask_runs: bytes
    quality: Quality
    capture: Capture
    surface: bytes | None = None
    scale: FoundScale | None = None


class Gauge(Part):
    x: Coordinate
    y: Coordinate
    millimetres: Positive
    lines: list[Line] = []


class Anchor(Part):
    number: Count
    points: FewPoints


class Step(Part):
    action: Literal["join", "trace", "split", "cut"]
    lines: Lines
    rest: list[Line] = []


class Widest(Part):
    x: Coordinate
    y: Coordinate
    width: Positive
    low: Size
    high: Positive
    lines: Lines


class Outlined(Part):
    kind: Annotated[str, Meta(min_length=1)]
    corners: Polygon


class Note(Part):
    points: FewPoints
    text: str = ""
    urgent: bool = False


class OriginalReview(Part):
    rejected: Annotated[list[Line], Meta(max_length=MOST_LINES)] = []
    traced: Annotated[list[Lines], Meta(max_length=MOST_BY_HAND)] = []
    confirmed: Annotated[list[Lines], Meta(max_length=MOST_LINES)] = []
    excluded: Annotated[list[Box], Meta(max_length=MOST_BY_HAND)] = []
    gauges: Annotated[list[Gauge], Meta(max_length=MOST_BY_HAND)] = []
    scale: Scale | None = None
    note: str = ""
    reviewed: bool = False
    reviewed_scale: dict[Literal["mm_per_pixel", "coarsest"], Size | None] = {}
    dismissed: Annotated[list[Line], Meta(max_length=MOST_LINES)] = []
    defects: Annotated[list[Anchor], Meta(max_length=MOST_LINES)] = []
    reviewers: dict[str, Annotated[datetime, Meta(tz=True)]] = {}
    disagreements: list[str] = []
    steps: Annotated[list[Step], Meta(max_length=MOST_BY_HAND)] = []
    excluded_polygons: Annotated[list[Polygon], Meta(max_length=MOST_BY_HAND)] = []
    kept_polygons: Annotated[list[Polygon], Meta(max_length=MOST_BY_HAND)] = []
    widest: Annotated[list[Widest], Meta(max_length=MOST_BY_HAND)] = []
    other_defects: Annotated[list[Outlined], Meta(max_length=MOST_BY_HAND)] = []
    defect_notes: Annotated[list[Note], Meta(max_length=MOST_BY_HAND)] = []
    urgent: bool = False


class Review(OriginalReview):
    originals: list[OriginalReview] = []


class Photograph(Part):
    name: Path
    path: Path
    element: str = ""
    scale: Scale | None = None
    unreadable: str | None = None  # the reason; otherwise it has findings
    findings: Findings | None = None
    review: Review | None = None
    drawn: Annotated[list[Defect], Meta(max_length=MOST_LINES)] = []


class Overlap(Part):
    first: int
    second: int
    points: bytes
    by_hand: bool = False


class Mosaic(Part):
    name: str
    placements: dict[int, Homography]
    overlaps: Annotated[list[Overlap], Meta(min_length=1)]


class Detector(Part):
    name: str
    identity: str
    threshold: Size
    threshold_rule: str
    version: str


class Standard(Part):
    title: str
    limits: Annotated[tuple[Annotated[float, Meta(gt=0)], ...], Meta(min_length=1, max_length=100)]
    names: tuple[str, ...]
    under_first: bool


class Shortest(Part):
    length: Positive
    unit: Literal["mm", "in", "px"]


class Heading(Part):
    structure: str
    inspector: str
    date: str


class Survey(Part):
    format: str
    version: int
    heading: Heading
    standard: Standard
    unit: Literal["mm", "in"]
    detectors: list[Detector]
    folder: Path
    # Each is a `Photograph`. To decode them all in one call would freeze the canvas.
    photographs: Annotated[list[Raw], Meta(max_length=MOST_PHOTOGRAPHS)]
    shortest: Shortest | None = None
    mosaics: list[Mosaic] = []
    apart: dict[int, str] = {}
