"""All that is found in one photograph, before any scale, limit or review."""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from ..detection.builtin import builtin_detector
from ..detection.detector import Detector
from ..detection.scoring import MapJob
from ..imaging.exif import Capture, capture_of
from ..networks.jobs import Source
from ..progress import Progress, Step, part
from .cracks import STATION, Crack
from .joints import without_joints
from .measuring import followed, measure
from .quality import Quality
from .warmth import Warmth

if TYPE_CHECKING:
    from .masks import MaskFinder

VERSION = 2  # raise it when outlining or measuring changes
SHORTEST = 16  # pixels


@dataclass(frozen=True, eq=False)
class Findings:
    shape: tuple[int, int]
    score: float
    flagged: bool  # the detector calls the photograph cracked
    cracks: list[Crack]
    quality: Quality
    capture: Capture


def _packed(findings: Findings, mask: np.ndarray) -> np.ndarray:
    facts = {
        **vars(findings),
        "cracks": [(len(crack.stations), crack.score) for crack in findings.cracks],
        "quality": asdict(findings.quality),
        "capture": asdict(findings.capture),
    }
    stream = io.BytesIO()
    np.savez(
        stream,
        facts=json.dumps(facts).encode(),
        stations=np.concatenate([np.empty(0, STATION), *(c.stations for c in findings.cracks)]),
        mask=np.frombuffer(zlib.compress(np.packbits(mask).tobytes(), 1), np.uint8),
    )
    return np.frombuffer(stream.getvalue(), np.uint8)


def findings_in(result: np.ndarray) -> Findings:
    held = np.load(io.BytesIO(result.tobytes()))
    facts, stations, cracks = json.loads(held["facts"].item()), held["stations"], []
    for count, score in facts["cracks"]:
        cracks.append(Crack(stations[:count], score))
        stations = stations[count:]
    quality, capture = Quality(**facts["quality"]), Capture(**facts["capture"])
    return Findings(
        tuple(facts["shape"]), facts["score"], facts["flagged"], cracks, quality, capture
    )


def mask_in(result: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    bits = np.frombuffer(zlib.decompress(np.load(io.BytesIO(result.tobytes()))["mask"]), np.uint8)
    return np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).view(bool)


def grey_of(image: np.ndarray) -> np.ndarray:
    strips = np.array_split(image, -(-len(image) // 512))  # a whole copy could take 700 MB
    return np.vstack([np.asarray(Image.fromarray(strip).convert("L")) for strip in strips])


def keep_nearest(mask: np.ndarray, points: np.ndarray, kept: np.ndarray) -> None:
    """Clears each pixel unless the nearest of `points` (x, y, half-width) is kept, and near."""
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    if not kept.any():
        mask[:] = False
    elif len(rows):
        distance, nearest = KDTree(points[:, :2]).query(np.column_stack([columns, rows]))
        mask[rows, columns] = kept[nearest] & (distance < 2 * points[nearest, 2] + SHORTEST)


class FindingsJob:
    """Gives what `findings_in` and `mask_in` read."""

    def __init__(self, detector: Detector) -> None:
        self._maps = MapJob(detector)
        self._finder: MaskFinder | None = None
        parts = detector.map_identity, detector.pooling, detector.threshold
        self.identity = repr((*parts, builtin_detector().map_identity, VERSION))

    def __reduce__(self) -> tuple[type, tuple[Detector]]:
        return FindingsJob, (self._maps.detector,)

    def __call__(self, source: Source, progress: Progress) -> np.ndarray:
        image, detector = source.pixels, self._maps.detector
        heat = source.result(self._maps, part(progress, 0, 0.6))
        score, grey = detector.pooling(heat), grey_of(image)
        flagged = score > detector.threshold
        cracks: list[Crack] = []
        mask = np.zeros(grey.shape, bool)
        if flagged:
            warmth = Warmth(detector, heat, grey.shape)
            cracks, mask = self._cracks(image, grey, warmth, part(progress, 0.6, 1))
        shape, capture = (len(grey), grey.shape[1]), capture_of(source.content)
        return _packed(Findings(shape, score, flagged, cracks, Quality.of(grey), capture), mask)

    def _cracks(
        self, image: np.ndarray, grey: np.ndarray, warmth: Warmth, progress: Progress
    ) -> tuple[list[Crack], np.ndarray]:
        from .masks import MaskFinder
        from .skeleton import centre_lines

        self._finder = self._finder or MaskFinder(part(progress, 0, 0))
        mask = self._finder(image, warmth.warm, part(progress, 0, 0.5))
        thinned = centre_lines(mask, part(progress, 0.5, 0.7))
        candidates = list(filter(None, (without_joints(lines, warmth) for lines in thinned)))
        candidates.sort(key=lambda lines: -sum(map(len, lines)))
        cracks, points, kept = [], [np.empty((0, 3))], [np.empty(0, bool)]
        for number, lines in enumerate(candidates):
            progress(Step(0.7 + 0.3 * number / len(candidates), "Measuring cracks"))
            points.append(np.vstack(lines))
            score = warmth.claim(points[-1][:, :2])
            sure = score > self._maps.detector.threshold and len(points[-1]) >= SHORTEST
            kept.append(np.full(len(points[-1]), sure))
            if sure:
                cracks.append(measure(grey, lines, mask, score))
        keep_nearest(mask, np.vstack(points), np.concatenate(kept))
        return cracks, mask


class TraceJob:
    """Gives the stations of a crack that the user has drawn, as bytes."""

    def __init__(self, lines: Sequence[Sequence[Sequence[float]]]) -> None:
        self._lines, self.identity = lines, repr(("trace", lines, VERSION))

    def __call__(self, source: Source, _progress: Progress) -> np.ndarray:
        grey = grey_of(source.pixels)
        lines = [followed(grey, np.array(line, float)) for line in self._lines]
        return measure(grey, lines, None, np.nan).stations.view(np.uint8)
