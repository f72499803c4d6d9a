"""Teaching a detector with lessons, from start to end."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..detection.builtin import builtin_detector
from ..detection.comparison import Trained
from ..detection.detector import Detector
from ..detection.training import versions
from ..errors import CrackError
from ..imaging.reading import describe_skipped
from ..networks.probing import best_device
from ..progress import Progress, Step, part, silent
from ..wording import counted
from .checking import compare, held_back_of
from .fitting import STEPS, fit
from .lessons import FEWEST_LESSONS, Lesson
from .previews import previews_of
from .studying import Student

RECIPE = "outlines"


def teach(
    lessons: Sequence[Lesson],
    start: Detector | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """`start`, by default the built-in detector, taught by some lessons and checked on the others.

    It keeps the threshold of `start`.
    """
    started, rng = time.perf_counter(), np.random.default_rng(seed)
    start = start or builtin_detector()
    if start.decoder is None:
        raise CrackError(
            f"'{start.name}' cannot learn from outlines, as it draws none of its own. "
            "Start from the built-in detector, or from a model with its backbone."
        )
    student = Student(lessons, start, rng)
    studied = [each for each in student.study(part(progress, 0, 0.25)) if each.patches]
    if len(studied) < FEWEST_LESSONS:
        problem = f" {describe_skipped(student.skipped)}" if student.skipped else ""
        raise CrackError(
            f"Learning needs at least {FEWEST_LESSONS} different reviewed or outlined photographs, "
            f"and has {len(studied)}. Five or more are best.{problem}"
        )
    held_back = held_back_of(studied)
    taught = [each for each in studied if each not in held_back]
    patches, device = [patch for each in taught for patch in each.patches], best_device()
    progress(Step(0.25, "Learning from the outlines", pictures=previews_of(patches)))
    new, steps = fit(start, patches, rng, device, part(progress, 0.25, 0.9))
    comparison = compare(start, new, held_back, part(progress, 0.9, 1))
    origin = start.training.get("origin", start.name)
    teachers = {*start.training.get("taught_by", ()), *(each.hash for each in taught)}
    record = {
        "recipe": RECIPE,
        "title": f"{origin}, taught by {counted(len(teachers), 'photograph')}",
        "origin": origin,
        "taught_by": sorted(teachers),
        "sound_images": sum(not each.is_cracked for each in taught),
        "cracked_images": sum(each.is_cracked for each in taught),
        "held_back_images": len(held_back),
        "steps": steps,
        "stopped_early": steps < STEPS,
        "seed": seed,
        "device": str(device),
        "seconds": round(time.perf_counter() - started, 1),
        "versions": versions(),
    }
    new = replace(
        new,
        trained_on=start.trained_on | {each.hash for each in taught},
        calibrated_on=start.calibrated_on | {each.hash for each in held_back},
        training=record,
    )
    return Trained(new, student.skipped, comparison)
