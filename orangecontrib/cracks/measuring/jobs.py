"""Finding and measuring the cracks in one photograph, as jobs whose results can be cached."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..detection.builtin import builtin_detector
from ..detection.detector import Detector
from ..detection.scoring import MapJob
from ..detection.views import Probabilities
from ..execution.jobs import Source
from ..imaging.exif import capture_of
from ..imaging.geotiff import geotiff_scale
from ..imaging.reading import pixel_hash
from ..progress import Progress, part
from .cracks import Crack, Line
from .findings import Findings, runs_of, surface_points
from .heat import LEAST_HEAT, HeatGrid
from .lines import followed, measure
from .quality import Quality

if TYPE_CHECKING:
    from ..detection.outlining import Outliner

VERSION = 7  # raise it when outlining or measuring changes
LEAST_DECODED = LEAST_HEAT / 2  # of the threshold; a window with less heat is not outlined
STRIP_ROWS = 512  # converted to grey at a time; a copy of the whole photograph could take 700 MB


def grey_of(image: np.ndarray) -> np.ndarray:
    """An RGB image's grey levels as (row, column), from 0 to 255."""
    strips = np.array_split(image, -(-len(image) // STRIP_ROWS))
    return np.vstack([np.asarray(Image.fromarray(strip).convert("L")) for strip in strips])


class FindingsJob:
    """A job that gives a photograph's `Findings`: its score, cracks and quality, in pixels."""

    result_type = Findings

    def __init__(self, detector: Detector) -> None:
        self._maps = MapJob(detector)
        # A detector without a mask decoder gives only the heat; the built-in one then outlines.
        self._outlines = self._maps if detector.decoder else MapJob(builtin_detector())
        self._outliner: Outliner | None = None
        parts = detector.map_identity, detector.pooling, detector.threshold
        self.identity = repr((*parts, self._outlines.detector.mask_identity, VERSION))

    def __reduce__(self) -> tuple[type, tuple[Detector]]:
        return FindingsJob, (self._maps.detector,)

    def _loaded(self, progress: Progress) -> "Outliner":
        """The outliner, whose networks are loaded on the first call."""
        from ..detection.outlining import Outliner

        if self._outliner is None:
            own, job = self._outlines is self._maps, self._outlines
            least_heat = LEAST_DECODED * job.detector.threshold if own else 0
            self._outliner = Outliner(job.detector, job.mapper(progress), least_heat)
        return self._outliner

    def _network_outputs(
        self, source: Source, progress: Progress
    ) -> tuple[np.ndarray, HeatGrid, Probabilities]:
        """The heat, its grid and the probabilities, from a single pass where that is possible."""
        image, detector = source.pixels, self._maps.detector
        if self._outlines is self._maps and source.cached(self._maps) is None:
            heat, probabilities = self._loaded(progress).with_heat(image, progress)
            source.store(self._maps, heat)
            return heat, HeatGrid(detector, heat, image.shape), probabilities
        heat = source.result(self._maps, part(progress, 0, 0.5))
        heat_grid, rest = HeatGrid(detector, heat, image.shape), part(progress, 0.5, 1)
        if not heat_grid.searched.any():
            return heat, heat_grid, {}
        return heat, heat_grid, self._loaded(rest).where(image, heat_grid.searched, rest)

    def __call__(self, source: Source, progress: Progress) -> Findings:
        from .following import cracks_in

        identity = pixel_hash(source.original)
        heat, heat_grid, probabilities = self._network_outputs(source, part(progress, 0, 0.75))
        detector, grey = self._maps.detector, grey_of(source.pixels)
        cracks, possible, mask = cracks_in(grey, probabilities, heat_grid, part(progress, 0.75, 1))
        shape, missing = (len(grey), grey.shape[1]), source.surface.missing
        capture, score = capture_of(source.content, shape), detector.pooling(heat)
        quality, surface = Quality.of(grey, missing), surface_points(missing)
        flagged = score > detector.threshold
        runs, scale = runs_of(mask), source.surface.card or geotiff_scale(source.content)
        return Findings(
            shape,
            score,
            flagged,
            cracks,
            quality,
            capture,
            surface,
            possible,
            runs,
            identity,
            scale,
        )


class TraceJob:
    """A job that follows and measures the crack near a user's lines of (x, y) in pixels."""

    result_type = Crack

    def __init__(self, lines: list[Line]) -> None:
        self._lines, self.identity = lines, repr(("trace", lines, VERSION))

    def __call__(self, source: Source, _progress: Progress) -> Crack:
        grey = grey_of(source.original)  # the user may see a crack in a no-data border
        lines = [followed(grey, np.array(line, float)) for line in self._lines]
        return replace(measure(grey, lines, None, np.nan), drawn_as=self._lines)
