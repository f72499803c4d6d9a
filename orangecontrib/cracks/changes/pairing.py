"""Which photographs of two visits show the same places."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from ..execution.runner import RunOptions
from ..progress import Progress, part
from ..registration.attempts import attempts_for
from ..registration.candidates import check_count, likely_pairs
from ..registration.matching import Matcher
from ..registration.overlaps import Overlap
from ..registration.sketches import SketchJob
from ..stitching.ties import Tie, ties_between
from ..survey.document import Survey
from ..survey.pictures import results_for

ALL_PAIRS = 150  # so few are all tried


def overlaps_between(
    later: Survey, earlier: Survey, ties: Sequence[Tie], progress: Progress, run_options: RunOptions
) -> list[Overlap]:
    """Overlaps from a later photograph to an earlier one, each by its place in its own survey.

    They need not be flat, as each crack's surroundings are checked by themselves. A tie's
    first photograph is the earlier one.
    """
    check_count(len(later.assessed) + len(earlier.assessed), "This pair of surveys")
    offset = len(later.photographs)  # so that both visits' photographs have keys of their own
    new, old = (
        results_for(survey, list(survey.assessed), SketchJob(), within, run_options)[0]
        for survey, within in ((later, part(progress, 0, 0.3)), (earlier, part(progress, 0.3, 0.6)))
    )
    sketches = new | {offset + index: sketch for index, sketch in old.items()}
    news, olds = list(new), [offset + index for index in old]
    given = ties_between(
        ties, {offset + n: earlier.assessed[n] for n in old}, {n: later.assessed[n] for n in new}
    )
    if len(news) * len(olds) <= ALL_PAIRS:
        pairs = set(product(news, olds))
    else:
        pairs = {*likely_pairs(sketches, news, olds, part(progress, 0.6, 0.65))}
        pairs.update(likely_pairs(sketches, olds, news, part(progress, 0.65, 0.7)))
    attempts = attempts_for(
        sketches, sorted(pairs - given.settled), part(progress, 0.7, 1), run_options
    )
    found = [each.overlap for each in attempts.values() if each.overlap and each.is_alike]
    every = *found, *(Matcher(sketches).refined(each.reverse) for each in given.overlaps)
    return [replace(each, second=each.second - offset) for each in every]
