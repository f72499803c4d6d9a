"""Finding and measuring the cracks in one photograph, as jobs whose results can be kept."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..detection.builtin import builtin_detector
from ..detection.detector import Detector
from ..detection.scoring import MapJob
from ..execution.jobs import Source
from ..imaging.exif import capture_of
from ..imaging.reading import pixel_hash
from ..progress import Progress, part
from .cracks import Crack, Line
from .findings import Findings, runs_of, surface_points
from .heat import LEAST_HEAT, HeatGrid
from .lines import followed, measure
from .quality import Quality

if TYPE_CHECKING:
    from ..detection.outlining import Chances, Outliner

VERSION = 7  # raise it when outlining or measuring changes


def grey_of(image: np.ndarray) -> np.ndarray:
    strips = np.array_split(image, -(-len(image) // 512))  # a whole copy could take 700 MB
    return np.vstack([np.asarray(Image.fromarray(strip).convert("L")) for strip in strips])


class FindingsJob:
    """Gives all that a detector finds in a photograph."""

    result_type = Findings

    def __init__(self, detector: Detector) -> None:
        self._maps = MapJob(detector)
        # One with no mask decoder says where to look, and the built-in network what is there.
        self._outlines = self._maps if detector.decoder else MapJob(builtin_detector())
        self._outliner: Outliner | None = None
        parts = detector.map_identity, detector.pooling, detector.threshold
        self.identity = repr((*parts, self._outlines.detector.mask_identity, VERSION))

    def __reduce__(self) -> tuple[type, tuple[Detector]]:
        return FindingsJob, (self._maps.detector,)

    def _loaded(self, progress: Progress) -> "Outliner":
        from ..detection.outlining import Outliner

        if self._outliner is None:
            own, job = self._outlines is self._maps, self._outlines
            least = LEAST_HEAT / 2 * job.detector.threshold if own else 0
            self._outliner = Outliner(job.detector, job.mapper(progress), least)
        return self._outliner

    def _seen(self, source: Source, progress: Progress) -> tuple[np.ndarray, HeatGrid, "Chances"]:
        image, detector = source.pixels, self._maps.detector
        if self._outlines is self._maps and source.kept(self._maps) is None:
            heat, chances = self._loaded(progress).with_heat(image, progress)
            source.keep(self._maps, heat)
            return heat, HeatGrid(detector, heat, image.shape), chances
        heat = source.result(self._maps, part(progress, 0, 0.5))
        heat_grid, rest = HeatGrid(detector, heat, image.shape), part(progress, 0.5, 1)
        if not heat_grid.searched.any():
            return heat, heat_grid, {}
        return heat, heat_grid, self._loaded(rest).where(image, heat_grid.searched, rest)

    def __call__(self, source: Source, progress: Progress) -> Findings:
        from .following import cracks_in

        identity = pixel_hash(source.original)
        heat, heat_grid, chances = self._seen(source, part(progress, 0, 0.75))
        detector, grey = self._maps.detector, grey_of(source.pixels)
        cracks, possible, mask = cracks_in(grey, chances, heat_grid, part(progress, 0.75, 1))
        shape, missing = (len(grey), grey.shape[1]), source.surface.missing
        capture, score = capture_of(source.content, shape), detector.pooling(heat)
        quality, surface = Quality.of(grey, missing), surface_points(missing)
        flagged = score > detector.threshold
        runs = runs_of(mask)
        return Findings(
            shape, score, flagged, cracks, quality, capture, surface, possible, runs, identity
        )


class TraceJob:
    """Gives the crack that runs near lines that the user has drawn, measured."""

    result_type = Crack

    def __init__(self, lines: list[Line]) -> None:
        self._lines, self.identity = lines, repr(("trace", lines, VERSION))

    def __call__(self, source: Source, _progress: Progress) -> Crack:
        grey = grey_of(source.original)  # the user may see a crack in a no-data border
        lines = [followed(grey, np.array(line, float)) for line in self._lines]
        return replace(measure(grey, lines, None, np.nan), drawn_as=self._lines)
