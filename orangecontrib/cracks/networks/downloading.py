"""Downloading a file with huggingface_hub, so that it can be cancelled and carried on."""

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

POLL_SECONDS = 0.1
PAUSES = (1, 2, 4)  # seconds, after faults that huggingface_hub does not try again itself
NOTHING_LEFT = 416
T = TypeVar("T")

Report = Callable[[int], None]
"""Is told often how many bytes have arrived; an exception raised in it cancels."""


class DownloadFailed(Exception):
    """Its text is the cause, as a clause; `status` is the server's answer, if there was one."""

    def __init__(self, cause: str, status: int = 0) -> None:
        super().__init__(cause)
        self.status = status


class _NoBar(tqdm):
    def __init__(self, **_options: object) -> None:
        super().__init__(disable=True)


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def _library() -> Any:
    if is_offline():
        raise DownloadFailed("downloads are switched off by HF_HUB_OFFLINE")
    from huggingface_hub import constants, file_download

    # Not by variables: it reads those on import, and timm may have imported it already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.DOWNLOAD_CHUNK_SIZE = 1 << 16  # with its 10 MB, a poor line would save nothing
    return file_download


def _watched(request: Callable[[], T], poll: Callable[[], None]) -> T:
    """In a thread that can be left behind, since a server may stall or ask for minutes of rest."""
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
    except Exception as error:  # its errors' classes depend on its version
        if isinstance(error, OSError) and error.errno:  # the disk's
            raise
        if status := getattr(getattr(error, "response", None), "status_code", 0):
            raise DownloadFailed(f"the server answered {status}", status) from error
        raise DownloadFailed(
            f"the server cannot be reached, or the connection broke ({error})"
        ) from error


def stated_checksum(url: str, report: Report) -> tuple[str, int]:
    """The SHA-256 and the bytes that the hub states for a file; empty or 0 where it does not."""
    ask = _library().get_hf_file_metadata
    found = _watched(lambda: ask(url, token=False, retry_on_errors=True), lambda: report(0))
    return found.etag if len(found.etag or "") == 64 else "", found.size or 0


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, partial: Path, report: Report) -> None:
    """By `http_get`: `hf_hub_download` knows one host only, and discards a partial file."""
    get = _library().http_get
    with partial.open("ab") as stream:  # closing it ends a thread that was left behind
        options = {"resume_size": stream.tell(), "headers": {"Accept-Encoding": "identity"}}
        _watched(
            lambda: get(url, stream, tqdm_class=_NoBar, **options), lambda: report(_size(partial))
        )
    report(_size(partial))


def _complete(url: str, partial: Path, report: Report) -> None:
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
def _alone(target: Path, poll: Callable[[], None]) -> Iterator[None]:
    """Another widget or program may be downloading the same file."""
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
    with suppress(OSError):  # whoever still waits will find the file
        os.unlink(lock.lock_file)


def download(url: str, target: Path, is_right: Callable[[Path], bool], report: Report) -> None:
    """`target` appears only once it is right. What has arrived until then is kept beside it."""
    _library()  # offline, not even a folder is made
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    with _alone(target, lambda: report(_size(partial))):
        if target.is_file() and is_right(target):
            return
        for _ in range(2 if _size(partial) else 1):  # what was kept may be what is wrong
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
