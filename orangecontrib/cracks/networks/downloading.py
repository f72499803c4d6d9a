"""Downloading a file with huggingface_hub, in a way that can be cancelled and resumed."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import filelock
from tqdm import tqdm

POLL_SECONDS, ANSWER_SECONDS = 0.1, 60
BUFFER = 8192  # bytes; progress is read from the file's size, which a larger buffer holds back
PAUSES = (1, 2, 4)  # seconds before each retry, for errors that huggingface_hub does not retry
NOTHING_LEFT = 416  # HTTP's Range Not Satisfiable: the partial file is already complete
T = TypeVar("T")

Report = Callable[[int], None]
"""A callback that is given the number of bytes so far. An exception raised in it cancels."""


class DownloadFailed(Exception):
    """A failed download. The message is a clause with the cause; `status` is HTTP's, or 0."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.status = status


class _NoBar(tqdm):
    def __init__(self, **_options: object) -> None:
        super().__init__(disable=True)


def is_offline() -> bool:
    """Whether the variable HF_HUB_OFFLINE forbids downloads."""
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def _library() -> Any:
    """huggingface_hub's download module, with telemetry off. Raises `DownloadFailed` offline."""
    if is_offline():
        raise DownloadFailed("downloads are switched off by HF_HUB_OFFLINE")
    from huggingface_hub import constants, file_download

    # Environment variables would come too late: timm may have imported the library already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.DOWNLOAD_CHUNK_SIZE = 1 << 16  # a weak connection may never finish a 10 MB chunk
    return file_download


def _run_cancellable(request: Callable[[], T], poll: Callable[[], None]) -> T:
    """Run `request` in a thread and return its result, calling `poll` while it waits.

    If `poll` raises, the thread is abandoned: a server may stall, or ask for a wait of minutes.
    """
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(request())
        except Exception as error:
            future.set_exception(error)

    poll()
    threading.Thread(target=work, daemon=True).start()
    while not wait([future], POLL_SECONDS).done:
        poll()
    try:
        return future.result()
    except Exception as error:  # huggingface_hub's error classes depend on its version
        if isinstance(error, OSError) and error.errno:  # a disk error, not a network error
            raise
        if status := getattr(getattr(error, "response", None), "status_code", 0):
            raise DownloadFailed(f"the server answered {status}", status) from error
        raise DownloadFailed(
            f"the server cannot be reached, or the connection broke ({error})"
        ) from error


def stated_checksum(url: str, report: Report) -> tuple[str, int]:
    """A file's SHA-256 and size in bytes according to the hub; "" or 0 where it gives none."""
    ask = _library().get_hf_file_metadata
    options = {"token": False, "retry_on_errors": True, "timeout": ANSWER_SECONDS}
    found = _run_cancellable(lambda: ask(url, **options), lambda: report(0))
    return found.etag if len(found.etag or "") == 64 else "", found.size or 0


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, partial: Path, report: Report) -> None:
    """Download the rest of `url` onto the end of the file `partial`.

    This uses `http_get`, because `hf_hub_download` knows only one host and discards partial files.
    """
    get = _library().http_get
    with partial.open("ab", BUFFER) as stream:  # closing the file stops an abandoned thread
        options = {"resume_size": stream.tell(), "headers": {"Accept-Encoding": "identity"}}
        _run_cancellable(
            lambda: get(url, stream, tqdm_class=_NoBar, **options), lambda: report(_size(partial))
        )
    report(_size(partial))


def _complete(url: str, partial: Path, report: Report) -> None:
    """Finish the download. Retry after a server error, or if some bytes arrived before it broke."""
    for pause in (*PAUSES, None):
        before = _size(partial)
        try:
            _append(url, partial, report)
            return
        except DownloadFailed as error:
            if error.status == NOTHING_LEFT:
                return
            if pause is None or (error.status < 500 and _size(partial) <= before):
                raise
        end = time.monotonic() + pause
        while time.monotonic() < end:
            report(_size(partial))
            time.sleep(POLL_SECONDS)


@contextmanager
def _locked(target: Path, poll: Callable[[], None]) -> Iterator[None]:
    """Hold a lock on `target`, since another widget or program may be downloading it too."""
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"))
    while True:
        with suppress(filelock.Timeout):
            lock.acquire(POLL_SECONDS)
            break
        poll()
    try:
        yield
    finally:
        lock.release()
    with suppress(OSError):  # anyone still waiting for the lock will find `target` complete
        os.unlink(lock.lock_file)


def download(url: str, target: Path, is_right: Callable[[Path], bool], report: Report) -> None:
    """Download `url` to `target`, which appears only once `is_right` accepts the file.

    Until then the bytes are kept in a hidden file beside it, from which a later call resumes.
    Raises `DownloadFailed`.
    """
    _library()  # raises when offline, before any folder is made
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    with _locked(target, lambda: report(_size(partial))):
        if target.is_file() and is_right(target):
            return
        for _ in range(2 if _size(partial) else 1):  # start again if the old part was bad
            try:
                _complete(url, partial, report)
            except OSError as error:
                error.filename = str(target)
                raise
            if is_right(partial):
                partial.replace(target)
                return
            partial.unlink()
        raise DownloadFailed("what arrived is not the published file")
