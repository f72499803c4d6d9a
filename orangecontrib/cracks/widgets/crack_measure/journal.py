"""Every change to a review, written down at once, so that a crash loses none."""

import json
import logging
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from AnyQt.QtCore import QLockFile

from ...environment import data_folder
from ...survey.review import Literals

log = logging.getLogger(__name__)


def journal_folder() -> Path:
    return data_folder() / "unsaved-reviews"


def _lock(journal: Path) -> QLockFile:
    lock = QLockFile(str(journal.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # it holds for as long as its process lives
    return lock


def _histories(journal: Path, keys: Mapping[str, str]) -> dict[str, list[dict]]:
    """Each photograph's reviews, from first to last."""
    histories: dict[str, list[dict]] = {}
    for line in journal.read_bytes().splitlines():
        with suppress(ValueError):  # the crash may have cut the last one short
            change = json.loads(line)
            for digest, literal in (*change["before"].items(), *change["after"].items()):
                histories.setdefault(keys.get(digest, digest), []).append(literal)
    return histories


def _abandoned() -> Iterator[Path]:
    """The oldest first."""
    for journal in sorted(journal_folder().glob("*.jsonl"), key=lambda path: path.stat().st_mtime):
        if (lock := _lock(journal)).tryLock(0):
            lock.unlock()
            yield journal


class Journal:
    """One widget's. It is removed when the widget closes in good order."""

    def __init__(self) -> None:
        self._path = journal_folder() / f"{uuid.uuid4().hex}.jsonl"
        self._lock = _lock(self._path)
        self._offered: list[Path] = []

    def write(self, before: Literals, after: Literals) -> None:
        try:
            if not self._lock.isLocked():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._lock.tryLock(0)
            with self._path.open("a", encoding="ascii") as file:
                file.write(json.dumps({"before": before, "after": after}) + "\n")
        except OSError:  # a full disk must not stop the review
            log.warning("Could not write %s", self._path, exc_info=True)

    def unsaved(self, reviews: Literals, keys: Mapping[str, str]) -> Literals:
        """What a crashed widget had gone on to make of `reviews`, if it had the same photographs.

        `keys` leads from each photograph's file hash, as version 0.5 wrote, to its pixel hash.
        """
        latest, self._offered = dict(reviews), []
        with suppress(OSError):  # another window may be clearing the same ones away
            for journal in _abandoned():
                histories = _histories(journal, keys)
                if histories.keys().isdisjoint(keys.values()):
                    continue
                if all(reviews.get(key, {}) == past[-1] for key, past in histories.items()):
                    journal.unlink()  # all of it had been saved
                elif later := {
                    key: past[-1]
                    for key, past in histories.items()
                    if latest.get(key, {}) in past and latest.get(key, {}) != past[-1]
                }:
                    latest |= later
                    self._offered.append(journal)
        return {key: last for key, last in latest.items() if last != reviews.get(key, {})}

    def forget_unsaved(self) -> None:
        """Once the user has restored or discarded them."""
        while self._offered:
            self._offered.pop().unlink(missing_ok=True)

    def close(self) -> None:
        if self._lock.isLocked():
            self._path.unlink(missing_ok=True)
            self._lock.unlock()
