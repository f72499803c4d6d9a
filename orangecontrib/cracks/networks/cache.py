"""What networks made of images, kept on disk by the images' content."""

import json
import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import UnreadableImage
from ..files import PathLike, cache_folder
from ..imaging.reading import Skipped, content_hash, decode, read_bytes
from ..progress import Progress, Step, part

DEVICE_VARIABLE = "ORANGE_CRACKS_DEVICE"
LIMIT_VARIABLE = "ORANGE_CRACKS_CACHE_MB"
DEFAULT_LIMIT_MB = 2000
PIXELS_VERSION = 1  # raise it when reading or preprocessing changes

Compute = Callable[[np.ndarray, Progress], np.ndarray]
log = logging.getLogger(__name__)


class Cache:
    """A bounded store of float32 arrays. Its faults cost time, never a result."""

    def __init__(self, enabled: bool = True) -> None:
        self._path = cache_folder() / "results.sqlite"
        self._limit = float(os.environ.get(LIMIT_VARIABLE, DEFAULT_LIMIT_MB)) * 1e6
        self._used: list[str] = []
        self._written = 0
        self._db: sqlite3.Connection | None = None
        if enabled:
            self._open()

    def _open(self) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                self._path, timeout=10, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlite3.Error) as error:
            log.warning("The cache %s cannot be used: %s", self._path, error)
        self._run("PRAGMA journal_mode = WAL")
        self._run("PRAGMA synchronous = NORMAL")
        # Times have a table of their own, so that a hit does not rewrite its array.
        self._run("CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, shape, crc, data)")
        self._run(
            "CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, size, time) WITHOUT ROWID"
        )

    def _run(self, statement: str, *values: object) -> Any:
        if self._db is None:
            return None
        try:
            return self._db.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            log.warning("The cache %s cannot be used: %s", self._path, error)
            self._db.close()
            self._db = None
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                for file in self._path.parent.glob(f"{self._path.name}*"):
                    with suppress(OSError):
                        file.unlink()
            return None

    def get(self, key: str) -> np.ndarray | None:
        row = self._run("SELECT shape, crc, data FROM arrays WHERE key = ?", key)
        if row is None or zlib.crc32(row[2]) != row[1]:
            return None
        self._used.append(key)
        return np.frombuffer(row[2], np.float32).reshape(json.loads(row[0]))

    def put(self, key: str, array: np.ndarray) -> None:
        data, shape = array.tobytes(), json.dumps(array.shape)
        self._run("REPLACE INTO uses VALUES (?, ?, ?)", key, len(data) + 200, time.time())
        self._run("REPLACE INTO arrays VALUES (?, ?, ?, ?)", key, shape, zlib.crc32(data), data)
        self._written += len(data)
        if self._written > self._limit / 20:
            self._tidy()

    def _tidy(self) -> None:
        """Note what was used, then drop what was used longest ago until the rest fits."""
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
            for table in ("arrays", "uses"):
                self._run(f"DELETE FROM {table} WHERE key IN ({surplus})", self._limit * 0.9)
            self._run("COMMIT")
        self._used, self._written = [], 0

    def close(self) -> None:
        self._tidy()
        if self._db is not None:
            self._db.close()


@dataclass(frozen=True)
class Computed:
    index: int
    hash: str
    value: np.ndarray


def compute_each(
    paths: Sequence[PathLike],
    identity: str,
    prepare: Callable[[Progress], Compute],
    verb: str,
    progress: Progress,
    use_cache: bool = True,
) -> Iterator[Computed | Skipped]:
    """Compute a result from the pixels of each file, unless it is in the cache.

    `prepare` gives the function that does so, and is called only if something is missing.
    `identity` must name everything besides the pixels that decides the result.
    """
    context = repr((identity, PIXELS_VERSION, os.environ.get(DEVICE_VARIABLE, "")))
    prefix = content_hash(context.encode())
    compute = None
    with closing(Cache(use_cache)) as cache:
        for index, path in enumerate(paths):
            within = part(progress, index / len(paths), (index + 1) / len(paths))
            within(Step(0, f"{verb} {len(paths)} images"))
            try:
                content = read_bytes(path)
                digest = content_hash(content)
                value = cache.get(prefix + digest)
                if value is None:
                    image = decode(content)
                    compute = compute or prepare(part(within, 0, 0))
                    value = compute(image, within).astype(np.float32)
                    cache.put(prefix + digest, value)
                yield Computed(index, digest, value)
            except UnreadableImage as error:
                yield Skipped(index, str(path), str(error))


@dataclass(frozen=True)
class Collected:
    """One vector for each of `rows`, the places of the files that could be read."""

    rows: np.ndarray
    values: np.ndarray
    hashes: list[str]
    skipped: list[Skipped]


def collect(results: Iterator[Computed | Skipped], most: int) -> Collected:
    values = np.empty((0, 0), np.float32)
    rows: list[int] = []
    hashes, skipped = [], []
    for found in results:
        if isinstance(found, Skipped):
            skipped.append(found)
            continue
        if not rows:
            values = np.empty((most, found.value.size), np.float32)
        values[len(rows)] = found.value.ravel()
        rows.append(found.index)
        hashes.append(found.hash)
    return Collected(np.array(rows, int), values[: len(rows)], hashes, skipped)
