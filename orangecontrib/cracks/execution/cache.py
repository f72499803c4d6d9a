"""A cache on disk for jobs' results, keyed by the job and the image's content."""

import json
import logging
import os
import sqlite3
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from ..environment import cache_folder
from ..errors import CrackError
from .encoding import decode, encode

LIMIT_VARIABLE = "ORANGE_CRACKS_CACHE_MB"
DEFAULT_LIMIT_MB = 2000
DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR
T = TypeVar("T")

log = logging.getLogger(__name__)


def _checksum(key: str, data: bytes) -> int:
    """The CRC-32 of the key and the data: a damaged index can return another key's row."""
    return zlib.crc32(data, zlib.crc32(key.encode()))


def _limit_in_bytes() -> float:
    text = os.environ.get(LIMIT_VARIABLE) or DEFAULT_LIMIT_MB
    try:
        return float(text) * 1e6
    except ValueError as error:
        raise CrackError(f"{LIMIT_VARIABLE} is '{text}', not a number of megabytes.") from error


class Cache:
    """An SQLite store of jobs' results. If it fails, results are computed again.

    By default it is the user's shared cache, which drops the least recently used results when it is
    over its size limit. Given a `file` of its own, it keeps everything.
    """

    def __init__(self, file: Path | None = None) -> None:
        self._path = file or cache_folder() / "results.sqlite"
        self._limit = float("inf") if file else _limit_in_bytes()
        self._used: list[str] = []
        self._written = 0
        self._db: sqlite3.Connection | None = None
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self._path, timeout=10, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            log.warning("The cache %s cannot be used: %s", self._path, error)
        else:
            # This fails at once if another program has the file locked, which is harmless.
            # A damaged file fails again in the statements below, which handle it.
            with suppress(sqlite3.Error, UnicodeError):
                self._db.execute("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        # Times of use have their own table, so that a cache hit does not rewrite a large row.
        self._run("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, crc, data)")
        self._run("DROP TABLE IF EXISTS arrays")  # version 0.5's table, which only takes room
        self._run(
            "CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, size, time) WITHOUT ROWID"
        )

    def _run(self, statement: str, *values: object) -> Any:
        """Run a statement and return its first row, or None.

        An error turns this cache off, and deletes the database if it is damaged.
        """
        if self._db is None:
            return None
        try:
            return self._db.execute(statement, values).fetchone()
        except (sqlite3.Error, UnicodeError) as error:
            log.warning("The cache %s cannot be used: %s", self._path, error)
            self._db.close()
            self._db = None
            if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in DAMAGE:
                for file in self._path.parent.glob(f"{self._path.name}*"):
                    with suppress(OSError):
                        file.unlink()
            return None

    def get(self, key: str, result_type: type[T]) -> T | None:
        """The result stored under `key`; None if there is none, or if it is damaged."""
        crc, data = self._run("SELECT crc, data FROM results WHERE key = ?", key) or (None, None)
        if not isinstance(data, bytes) or _checksum(key, data) != crc:
            return None
        self._used.append(key)
        return decode(data, result_type)

    def put(self, key: str, result: object) -> None:
        data = encode(result)
        self._run("REPLACE INTO uses VALUES (?, ?, ?)", key, len(data) + 200, time.time())
        self._run("REPLACE INTO results VALUES (?, ?, ?)", key, _checksum(key, data), data)
        self._written += len(data)
        if self._written > self._limit / 20:
            self._tidy()

    def _tidy(self) -> None:
        """Record which results were read; if over the limit, drop the least recently used."""
        if self._used:
            self._run(
                "UPDATE uses SET time = ? WHERE key IN (SELECT value FROM json_each(?))",
                time.time(),
                json.dumps(self._used),
            )
        total = self._run("SELECT total(size) FROM uses") if self._written else None
        if total and total[0] > self._limit:
            surplus = (
                "SELECT key FROM (SELECT key, sum(size) OVER (ORDER BY time DESC, key) AS held"
                " FROM uses) WHERE held > ?"
            )
            self._run("BEGIN IMMEDIATE")
            for table in ("results", "uses"):
                self._run(f"DELETE FROM {table} WHERE key IN ({surplus})", self._limit * 0.9)
            self._run("COMMIT")
        self._used, self._written = [], 0

    def close(self) -> None:
        self._tidy()
        if self._db is not None:
            self._db.close()
