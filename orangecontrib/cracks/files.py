"""Writing files so that a failure never leaves half of one."""

import csv
import io
import os
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from .errors import CrackError

PathLike = str | os.PathLike[str]
OUTPUT_MARKER = ".orange-cracks-output"  # a file that makes `find_images` skip its folder
SCRATCH = ".orange-cracks-unfinished-"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `target` once the block has succeeded."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f"{SCRATCH}{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        scratch.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            error.filename = str(target)  # messages should name the file that the user asked for
        raise
    finally:
        with suppress(OSError):
            scratch.unlink()


def numbered_names(path: Path) -> Iterator[Path]:
    """Yield `path`, then "name (2).ext", "name (3).ext" and so on without end."""
    return chain([path], (path.with_stem(f"{path.stem} ({number})") for number in count(2)))


def unused_name(path: Path) -> Path:
    """`path`, or the first of its numbered names that does not exist yet."""
    return next(name for name in numbered_names(path) if not name.exists())


def picture_folder(folder: PathLike) -> Path:
    """Create a folder for output pictures, marked so that `find_images` skips it.

    Raises `CrackError` if the folder already holds files and is not marked.
    """
    folder = Path(folder)
    if not (folder / OUTPUT_MARKER).exists():
        if folder.is_dir() and any(folder.iterdir()):
            raise CrackError(f"{folder} already holds other files. Choose another place.")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / OUTPUT_MARKER).touch()
    return folder


def write_csv(target: PathLike, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file, escaping any text that a spreadsheet would run as a formula."""

    def as_text(column: str, value: object) -> object:
        if isinstance(value, str) and value.startswith(FORMULA_STARTS):
            return ("./" if column == "image" else "'") + value  # a path stays valid
        return value

    with replacing(target) as scratch, io.StringIO() as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(map(as_text, header, row) for row in rows)
        text = stream.getvalue()
        # Excel shows accents only after a byte order mark; other programs can stumble over one.
        encoding = "utf-8" if text.isascii() else "utf-8-sig"
        scratch.write_bytes(text.encode(encoding, "surrogateescape"))
