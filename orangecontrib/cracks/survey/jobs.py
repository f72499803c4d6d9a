"""Finding and measuring the cracks in one photograph, as jobs whose results can be kept."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..detection.builtin import builtin_detector
from ..detection.detector import Detector
from ..detection.scoring import MapJob
from ..imaging.exif import capture_of
from ..networks.jobs import Source
from ..progress import Progress, Step, part
from .cracks import Crack
from .findings import SHORTEST, Findings, keep_nearest, packed, surface_points
from .joints import without_joints
from .measuring import followed, measure
from .pairs import separate_pairs
from .quality import Quality
from .warmth import Warmth

if TYPE_CHECKING:
    from .masks import MaskFinder

VERSION = 6  # raise it when outlining or measuring changes


def grey_of(image: np.ndarray) -> np.ndarray:
    strips = np.array_split(image, -(-len(image) // 512))  # a whole copy could take 700 MB
    return np.vstack([np.asarray(Image.fromarray(strip).convert("L")) for strip in strips])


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
        shape, missing = (len(grey), grey.shape[1]), source.surface.missing
        capture = capture_of(source.content, shape)
        quality, surface = Quality.of(grey, missing), surface_points(missing)
        return packed(Findings(shape, score, flagged, cracks, quality, capture, surface), mask)

    def _cracks(
        self, image: np.ndarray, grey: np.ndarray, warmth: Warmth, progress: Progress
    ) -> tuple[list[Crack], np.ndarray]:
        from .masks import MaskFinder
        from .skeleton import centre_lines

        self._finder = self._finder or MaskFinder(part(progress, 0, 0))
        mask = self._finder(image, warmth.warm, part(progress, 0, 0.5))
        separate_pairs(grey, mask)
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
        grey = grey_of(source.original)  # the user may see a crack in a no-data border
        lines = [followed(grey, np.array(line, float)) for line in self._lines]
        return measure(grey, lines, None, np.nan).stations.view(np.uint8)
