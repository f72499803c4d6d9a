"""Work that OpenCV and Pillow do outside Python's lock, side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ..progress import Progress, Step

MOST_THREADS = 4  # each holds a photograph
T = TypeVar("T")
U = TypeVar("U")


def in_threads(
    work: Callable[[T], U], items: Sequence[T], message: str, progress: Progress
) -> list[U]:
    """Each item's result, in order. `progress` is called in this thread, so it can cancel."""
    pool, results = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)), []
    try:
        for number, future in enumerate([pool.submit(work, item) for item in items]):
            progress(Step(number / len(items), message))
            results.append(future.result())
    finally:
        pool.shutdown(cancel_futures=True)
    return results
