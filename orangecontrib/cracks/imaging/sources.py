"""The bytes of an image, from a file or from a web address in a table."""

import os
import time
from pathlib import Path
from urllib.parse import quote

from ..errors import UnreadableImage
from ..files import PathLike

SCHEMES = ("http://", "https://", "ftp://", "data:")  # those that Image Analytics allows
RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2")
MOST_BYTES = 1_500_000_000
DOWNLOAD_SECONDS, SILENCE_SECONDS = 60, 10
TOO_LARGE = f"the file is larger than {MOST_BYTES / 1e9:g} GB"


def is_address(location: str) -> bool:
    """Whether `location` is a URL rather than a file's path."""
    return location[:8].lower().startswith(SCHEMES)


def _download(address: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    content, deadline = bytearray(), time.monotonic() + DOWNLOAD_SECONDS
    try:
        with urlopen(quote(address, "%/:=&?~#+!$,;'@()*[]"), timeout=SILENCE_SECONDS) as response:
            while piece := response.read1(1 << 20):
                content += piece
                if len(content) > MOST_BYTES:
                    raise ValueError(TOO_LARGE)
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it was not done in {DOWNLOAD_SECONDS} s")
    except (OSError, HTTPException, ValueError) as error:
        raise UnreadableImage(f"it could not be downloaded ({error})") from error
    return bytes(content)


def broken_link(path: str) -> str | None:
    """A clause for the user if `path` is a link whose target is missing; otherwise None."""
    if os.path.exists(path) or not os.path.lexists(path):
        return None
    return f"it is a link to {os.path.realpath(path)}, which is not there"


def _read_file(path: str) -> bytes:
    try:
        if os.path.getsize(path) > MOST_BYTES:
            raise UnreadableImage(TOO_LARGE)
        return Path(path).read_bytes()
    except OSError as error:
        reason = broken_link(path) or error.strerror or str(error)
        if isinstance(error, FileNotFoundError) and not os.path.isabs(path):
            reason += f"; the path is relative, and was tried from {os.getcwd()}"
        raise UnreadableImage(reason) from error


def read_bytes(path: PathLike) -> bytes:
    """The content of an image file or URL. Raises `UnreadableImage` with the reason."""
    location = str(path)
    if not location:
        raise UnreadableImage("no file is named")
    if location.lower().endswith(RAW_SUFFIXES):  # Pillow would quietly give its thumbnail
        raise UnreadableImage("it is a camera's raw file; export it as JPEG or TIFF")
    content = _download(location) if is_address(location) else _read_file(location)
    if not content:
        raise UnreadableImage("the file is empty")
    return content
