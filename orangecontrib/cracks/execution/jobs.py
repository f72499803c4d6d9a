"""A job is a function of one image file, whose results can be cached."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np

from ..environment import chosen_device
from ..imaging.reading import content_hash, decode, decode_surface
from ..progress import Progress
from .cache import Cache

if TYPE_CHECKING:
    from ..imaging.no_data import Surface

PIXELS_VERSION = 8  # raise it when reading or preprocessing changes
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Job(Protocol[T_co]):
    """A function of one image. It can be pickled, and loads its networks on its first call."""

    @property
    def identity(self) -> str:
        """A string of everything besides the image that determines the result, for cache keys."""

    @property
    def result_type(self) -> type[T_co]:
        """The result's type: an array, or a dataclass of plain values, arrays and dataclasses."""

    def __call__(self, source: "Source", progress: Progress, /) -> T_co: ...


class Source:
    """One image file's bytes and its cached results. The pixels are decoded on first use."""

    def __init__(self, content: bytes, stores: Sequence[Cache] = ()) -> None:
        self.content, self._stores = content, stores
        self.hash = content_hash(content)

    @cached_property
    def surface(self) -> "Surface":
        """The decoded picture, with any part that holds no data marked and made plain."""
        return decode_surface(self.content)

    @property
    def pixels(self) -> np.ndarray:
        """The pixels for analysis: 8-bit RGB, (height, width, 3), with no-data areas filled in."""
        return self.surface.pixels

    @property
    def original(self) -> np.ndarray:
        """The pixels as the user sees them, with any no-data border left as it is."""
        return self.pixels if self.surface.missing is None else decode(self.content)

    def _key(self, job: Job) -> str:
        context = job.identity, PIXELS_VERSION, chosen_device()
        return content_hash(repr(context).encode()) + self.hash

    def cached(self, job: Job[T]) -> T | None:
        """The job's cached result for this file, if there is one."""
        key = self._key(job)
        cached = (store.get(key, job.result_type) for store in self._stores)
        return next((value for value in cached if value is not None), None)

    def store(self, job: Job[T], value: T) -> None:
        """Store `value` in every cache, as the job's result for this file."""
        for store in self._stores:
            store.put(self._key(job), value)

    def result(self, job: Job[T], progress: Progress) -> T:
        """The cached result, or else a new one, which is then cached."""
        value = self.cached(job)
        if value is None:
            self.store(job, value := job(self, progress))
        return value
