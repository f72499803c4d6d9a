"""Running one job on each of many files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from ..errors import UnreadableImage
from ..files import PathLike
from ..imaging.reading import Skipped
from ..imaging.sources import read_bytes
from ..progress import Progress, Step, part
from ..wording import counted
from .cache import Cache
from .dask_runner import DaskRunner
from .jobs import Job, Source

T = TypeVar("T")


@dataclass(frozen=True)
class RunOptions:
    """Where a job's results are kept, and where they are computed."""

    cache: bool = True
    journal: Path | None = None  # a file that keeps every result, so a killed run can resume
    scheduler: str | None = None  # the address of a Dask cluster


CACHED, UNCACHED = RunOptions(), RunOptions(cache=False)


@dataclass(frozen=True)
class Computed(Generic[T]):
    """A job's result, `value`, for the file at position `index` in the list of paths."""

    index: int
    source: Source
    value: T


@contextmanager
def open_stores(run_options: RunOptions) -> Iterator[list[Cache]]:
    """The journal and the cache, as far as the options ask for them."""
    places = [run_options.journal] * bool(run_options.journal) + [None] * run_options.cache
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Cache(place))) for place in places]


def compute_each(
    paths: Sequence[PathLike],
    job: Job[T],
    verb: str,
    progress: Progress,
    run_options: RunOptions = CACHED,
) -> Iterator[Computed[T] | Skipped]:
    """Yield the job's result for each file in order, or `Skipped` if the file cannot be read.

    Files are read as they are needed. `verb` begins the progress message, as in "Scoring 5 images".
    """
    message = f"{verb} {counted(len(paths), 'image')}"
    with ExitStack() as stack:
        stores = stack.enter_context(open_stores(run_options))

        def opened(index: int) -> Source:
            return Source(read_bytes(paths[index]), stores)

        def here(index: int, within: Progress) -> tuple[Source, T]:
            source = opened(index)
            return source, source.result(job, within)

        fetch: Callable[[int, Progress], tuple[Source, T]] = here
        if run_options.scheduler:
            dask = DaskRunner(run_options.scheduler, job, opened, len(paths))
            fetch = stack.enter_context(closing(dask)).fetch
        for index, path in enumerate(paths):
            within = part(progress, index / len(paths), (index + 1) / len(paths))
            within(Step(0, message))
            try:
                yield Computed(index, *fetch(index, within))
            except UnreadableImage as error:
                yield Skipped(index, str(path), str(error))


def compute_one(path: PathLike, job: Job[T], progress: Progress) -> T:
    """The job's result for one file. Raises `UnreadableImage`."""
    (found,) = compute_each([path], job, "Examining", progress)
    if isinstance(found, Skipped):
        raise UnreadableImage(found.reason)
    return found.value


@dataclass(frozen=True)
class Collected:
    """A job's results as a matrix, `values`, with one row for each readable file.

    `rows` holds those files' positions in the list of paths, and `hashes` their content hashes.
    """

    rows: np.ndarray
    values: np.ndarray
    hashes: list[str]
    skipped: list[Skipped]


def collect(results: Iterator[Computed[np.ndarray] | Skipped], most: int) -> Collected:
    """Flatten results of equal size into the rows of a float32 matrix.

    `most` is the number of rows to allocate, so there must be no more results than that.
    """
    values = np.empty((0, 0), np.float32)
    rows: list[int] = []
    hashes, skipped = [], []
    for found in results:
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        if not rows:
            values = np.empty((most, found.value.size), np.float32)
        values[len(rows)] = found.value.ravel()
        rows.append(found.index)
        hashes.append(found.source.hash)
    return Collected(np.array(rows, int), values[: len(rows)], hashes, skipped)
