"""Checking where a command will write, resuming it, and listing what it skipped."""

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import CrackError
from ..execution.runner import RunOptions
from ..files import SCRATCH, write_csv
from ..imaging.folders import ImageFolder
from ..imaging.reading import Skipped

SOME_SKIPPED = 3


@contextmanager
def surveying(options: Namespace, to_file: bool = False) -> Iterator[RunOptions]:
    """Results are saved beside the output as they come, until the block has succeeded."""
    folder = options.output.parent if to_file else options.output
    check_output_folder(folder)
    journal = folder / f".{options.output.name if to_file else 'results'}.unfinished"
    yield RunOptions(not options.no_cache, journal, options.scheduler)
    halves = [] if to_file else folder.rglob(f"{SCRATCH}*")  # that a killed run was writing
    for path in (*(Path(f"{journal}{end}") for end in ("", "-wal", "-shm")), *halves):
        path.unlink(missing_ok=True)


def check_output_file(path: Path, inputs: Sequence[str | Path | None]) -> None:
    """Fail before the work, not after it."""
    if path.is_dir():
        raise CrackError(f"{path} is a folder. Name a file.")
    if path.exists() and any(i and os.path.exists(i) and path.samefile(i) for i in inputs):
        raise CrackError(f"{path} is an input. Write to another file.")
    check_output_folder(path.parent)


def check_output_folder(folder: Path) -> None:
    """Makes the folder, and raises `CrackError` if nothing can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise CrackError(f"Nothing can be written in {folder}: {error.strerror}.") from error


def finish(folder: ImageFolder, skipped: Sequence[Skipped], output: Path) -> int:
    """List the skipped files in the output folder, or beside the output file."""
    listing = output / "skipped.csv" if output.is_dir() else output.with_suffix(".skipped.csv")
    # Training reads no file without a label, and a broken link has none.
    reasons = {item.index: item.reason for item in (*folder.broken_links(), *skipped)}
    if not reasons:
        listing.unlink(missing_ok=True)  # an earlier run's
        return 0
    rows = [(folder.names[row], reasons[row]) for row in sorted(reasons)]
    write_csv(listing, ("image", "reason"), rows)
    for name, reason in rows:
        print(f"Skipped {name}: {reason}", file=sys.stderr)
    return SOME_SKIPPED
