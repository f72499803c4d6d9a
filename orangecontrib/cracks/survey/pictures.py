"""Running a job on a survey's photographs, once each is known to be the one that was inspected."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from ..errors import UnreadableImage
from ..execution.jobs import Job, Source
from ..execution.runner import RunOptions, open_stores
from ..execution.threads import in_threads
from ..progress import Progress, silent
from .document import Survey
from .locating import content_of

T = TypeVar("T")


def _result(survey: Survey, job: Job[T], run_options: RunOptions, index: int) -> T | str:
    try:
        with open_stores(run_options) as stores:
            return Source(content_of(survey, index), stores).result(job, silent)
    except UnreadableImage as error:
        return str(error)


def results_for(
    survey: Survey,
    indices: Sequence[int],
    job: Job[T],
    progress: Progress,
    run_options: RunOptions,
) -> tuple[dict[int, T], dict[int, str]]:
    """By their places: the job's results for these photographs, and why any cannot be read."""
    work = partial(_result, survey, job, run_options)
    every = dict(
        zip(indices, in_threads(work, indices, "Reading the photographs", progress), strict=True)
    )
    faults = {index: value for index, value in every.items() if isinstance(value, str)}
    return {index: value for index, value in every.items() if not isinstance(value, str)}, faults
