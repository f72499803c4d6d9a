"""Running a job on a Dask cluster. Workers are sent each file, so they need no shared disk."""

import uuid
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ..errors import CrackError, UnreadableImage
from ..progress import Progress, Step, silent
from .jobs import Job, Source

CONNECT_SECONDS, POLL_SECONDS = 10, 0.5
AHEAD_A_THREAD = 3  # files sent in advance for each worker thread
T = TypeVar("T")


def _work(job: Job[T], content: bytes) -> T:
    return job(Source(content), silent)


def _same(job: Job) -> Job:
    return job


class DaskRunner(Generic[T]):
    """Runs a job on the Dask cluster at `address`, a few files ahead of the caller.

    `opened(index)` gives each of the `count` files. Dask repeats the work of a lost worker.
    """

    def __init__(
        self, address: str, job: Job[T], opened: Callable[[int], Source], count: int
    ) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise CrackError('A cluster needs Dask: pip install "dask[distributed]"') from error
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CrackError(f"No Dask scheduler answers at {address}.") from error
        self._address, self._job, self._opened, self._count = address, job, opened, count
        # The job is sent as a task, because scattered data is lost with the worker that holds it.
        self._shared = self._client.submit(_same, job, key=f"job-{uuid.uuid4().hex}")
        self._ahead: dict[int, Any] = {}
        self._next = 0

    def _send(self, index: int) -> Any:
        """Submit one file. Returns (source, cached result or future), or the reading error."""
        try:
            source = self._opened(index)
        except UnreadableImage as error:
            return error
        value = source.cached(self._job)
        if value is None:
            return source, self._client.submit(_work, self._shared, source.content, pure=False)
        return source, value

    def fetch(self, index: int, progress: Progress) -> tuple[Source, T]:
        """Wait for file `index`, and return it with its result. Ask for each once, in order."""
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        try:
            return self._fetch(index, progress)
        except KilledWorker as error:
            raise UnreadableImage("several workers died on it, perhaps short of memory") from error
        except (CancelledError, OSError) as error:
            raise CrackError(
                f"The cluster at {self._address} was lost. Run the command again to carry on."
            ) from error

    def _fetch(self, index: int, progress: Progress) -> tuple[Source, T]:
        threads = max(sum(self._client.nthreads().values()), 1)
        while self._next < min(index + AHEAD_A_THREAD * threads, self._count):
            self._ahead[self._next] = self._send(self._next)
            self._next += 1
        sent = self._ahead.pop(index)
        if isinstance(sent, UnreadableImage):
            raise sent
        source, result = sent
        while not isinstance(result, self._job.result_type):
            try:
                result = result.result(POLL_SECONDS)
            except TimeoutError:
                progress(Step(0, "Waiting for the cluster"))
            else:
                source.store(self._job, result)
        return source, result

    def close(self) -> None:
        self._client.close()
