"""Doing one job for each of many files, and keeping the results."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ..errors import UnreadableImage
from ..files import PathLike
from ..imaging.reading import Skipped, content_hash, decode, decode_surface
from ..imaging.sources import read_bytes
from ..progress import Progress, Step, part
from ..wording import counted
from .cache import Cache

if TYPE_CHECKING:
    from ..imaging.no_data import Surface

DEVICE_VARIABLE = "ORANGE_CRACKS_DEVICE"
PIXELS_VERSION = 6  # raise it when reading or preprocessing changes


class Job(Protocol):
    """A function of one image. It can be pickled, and loads its networks on its first call."""

    @property
    def identity(self) -> str:
        """Everything besides the image that decides the result."""

    def __call__(self, source: "Source", progress: Progress, /) -> np.ndarray: ...


@dataclass(frozen=True)
class Running:
    """Where a job's results are kept, and where they are computed."""

    cache: bool = True
    journal: Path | None = None  # keeps every result, so that a killed run can carry on
    scheduler: str | None = None  # the address of a Dask cluster


CACHED, UNCACHED = Running(), Running(cache=False)


class Source:
    """One file, decoded only if some result is missing."""

    def __init__(self, content: bytes, stores: Sequence[Cache] = ()) -> None:
        self.content, self._stores = content, stores
        self.hash = content_hash(content)

    @cached_property
    def surface(self) -> "Surface":
        return decode_surface(self.content)

    @property
    def pixels(self) -> np.ndarray:
        return self.surface.pixels

    @cached_property
    def original(self) -> np.ndarray:
        """The pixels as the user sees them, with any no-data border."""
        return self.pixels if self.surface.missing is None else decode(self.content)

    def _key(self, job: Job) -> str:
        context = job.identity, PIXELS_VERSION, os.environ.get(DEVICE_VARIABLE, "")
        return content_hash(repr(context).encode()) + self.hash

    def kept(self, job: Job) -> np.ndarray | None:
        key = self._key(job)
        return next((v for store in self._stores if (v := store.get(key)) is not None), None)

    def keep(self, job: Job, value: np.ndarray) -> None:
        for store in self._stores:
            store.put(self._key(job), value)

    def result(self, job: Job, progress: Progress) -> np.ndarray:
        value = self.kept(job)
        if value is None:
            self.keep(job, value := job(self, progress))
        return value


@dataclass(frozen=True)
class Computed:
    index: int
    source: Source
    value: np.ndarray


def compute_each(
    paths: Sequence[PathLike], job: Job, verb: str, progress: Progress, running: Running = CACHED
) -> Iterator[Computed | Skipped]:
    """The job's result for each file, in order, with one file in memory at a time."""
    message = f"{verb} {counted(len(paths), 'image')}"
    with ExitStack() as stack:
        places = [running.journal] * bool(running.journal) + [None] * running.cache
        stores = [stack.enter_context(closing(Cache(place))) for place in places]

        def opened(index: int) -> Source:
            return Source(read_bytes(paths[index]), stores)

        def here(index: int, within: Progress) -> tuple[Source, np.ndarray]:
            source = opened(index)
            return source, source.result(job, within)

        fetch: Callable[[int, Progress], tuple[Source, np.ndarray]] = here
        if running.scheduler:
            from .cluster import Cluster

            cluster = Cluster(running.scheduler, job, opened, len(paths))
            fetch = stack.enter_context(closing(cluster)).fetch
        for index, path in enumerate(paths):
            within = part(progress, index / len(paths), (index + 1) / len(paths))
            within(Step(0, message))
            try:
                yield Computed(index, *fetch(index, within))
            except UnreadableImage as error:
                yield Skipped(index, str(path), str(error))


def compute_one(path: PathLike, job: Job, progress: Progress) -> np.ndarray:
    (found,) = compute_each([path], job, "Examining", progress)
    if isinstance(found, Skipped):
        raise UnreadableImage(found.reason)
    return found.value


@dataclass(frozen=True)
class Collected:
    """One vector for each of `rows`, the places of the files that could be read."""

    rows: np.ndarray
    values: np.ndarray
    hashes: list[str]
    skipped: list[Skipped]


def collect(results: Iterator[Computed | Skipped], most: int) -> Collected:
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
