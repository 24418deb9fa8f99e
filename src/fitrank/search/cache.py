"""Finished trials on disk, so that no fit is repeated.

SQLite makes each entry whole or absent after a kill, and lets several runs share the file. An
entry holds JSON and raw arrays, never a pickle. A cache that cannot be used costs time only.
"""

import json
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from fitrank.errors import ConfigError, FitRankError

DEFAULT_LIMIT_MB = 2000
_NAME = "trials.sqlite"
_WAIT_S = 10
_LARGEST_ENTRY = 500_000_000
# These say nothing against the file. Any other error means that it is damaged.
_BUSY = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_PROTOCOL")
_UNUSABLE = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PERM", "SQLITE_NOMEM")

type _Record = tuple[dict[str, Any], dict[str, np.ndarray]]


def cache_folder() -> Path:
    return Path(os.environ.get("FITRANK_CACHE_DIR") or user_cache_path("fitrank"))


def cache_limit() -> int:
    """In bytes."""
    text = os.environ.get("FITRANK_CACHE_MB") or str(DEFAULT_LIMIT_MB)
    try:
        return int(float(text) * 1e6)
    except ValueError, OverflowError:
        raise ConfigError(f'FITRANK_CACHE_MB must be a number, and it is "{text}".') from None


def cache_size() -> int:
    size = 0
    for file in cache_folder().glob(f"{_NAME}*"):
        # Another run removes its journal when it ends.
        with suppress(FileNotFoundError):
            size += file.stat().st_size
    return size


def clear_cache() -> None:
    """Remove every entry. A run that is using the cache goes on with the file that it has open."""
    _remove_files()
    if cache_size():
        raise FitRankError(f"Cannot remove the files in {cache_folder()}. Is a run using them?")


class Cache:
    def __init__(self) -> None:
        self.limit = cache_limit()
        self._used: list[str] = []
        self._written = 0
        self._database: sqlite3.Connection | None = None
        self._repairs = 1
        self._open()

    def get(self, key: str) -> _Record | None:
        rows = self._execute("SELECT crc, CAST(body AS BLOB) FROM trials WHERE key = ?", key)
        with suppress(ValueError, TypeError, KeyError):
            if rows and rows[0][0] == _checksum(key, rows[0][1]):
                self._used.append(key)
                return _decode(rows[0][1])
        return None

    def put(self, key: str, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        if sum(array.nbytes for array in arrays.values()) > min(self.limit / 2, _LARGEST_ENTRY):
            return
        body = _encode(facts, arrays)
        row = (key, time.time(), len(body), _checksum(key, body), body)
        self._execute("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)", *row)
        self._written += len(body)
        if self._written > self.limit / 10:
            self._trim()

    def remove(self, prefix: str) -> None:
        self._execute("DELETE FROM trials WHERE key >= ? AND key < ?", prefix, f"{prefix}~")

    def close(self) -> None:
        self._trim()
        if self._database:
            with suppress(sqlite3.Error):
                self._database.close()
        self._database = None

    def _open(self) -> None:
        end = time.monotonic() + _WAIT_S
        try:
            while self._database is None:
                try:
                    self._database = _connect(cache_folder() / _NAME)
                except sqlite3.Error as error:
                    # SQLite does not wait for a run that is creating the file at the same moment.
                    if not _name(error).startswith(_BUSY) or time.monotonic() > end:
                        raise
                    time.sleep(0.05)
            # The cache must not take the room that the results need.
            room = shutil.disk_usage(cache_folder()).free + cache_size()
            self.limit = min(self.limit, room // 2)
        except sqlite3.Error as error:
            self._recover(error)
        except OSError:
            return

    def _recover(self, error: sqlite3.Error) -> None:
        """Replace a damaged file with an empty one, and otherwise go on without a cache."""
        if self._database:
            self._database.close()
        self._database = None
        damaged = not _name(error).startswith((*_BUSY, *_UNUSABLE))
        if damaged and self._repairs:
            self._repairs -= 1
            _remove_files()
            self._open()

    def _trim(self) -> None:
        """Remove the entries that were used longest ago, until the rest are within the limit."""
        touch = "UPDATE trials SET used = ? WHERE key IN (SELECT value FROM json_each(?))"
        self._execute(touch, time.time(), json.dumps(self._used))
        self._used, self._written = [], 0
        pages = self._execute("SELECT * FROM pragma_page_count(), pragma_page_size()")
        if pages and pages[0][0] * pages[0][1] > self.limit:
            # Pages are seldom full, so the entries themselves get less than the limit.
            self._execute(
                "DELETE FROM trials WHERE key IN (SELECT key FROM (SELECT key, SUM(size + 200) "
                "OVER (ORDER BY used DESC, key) AS total FROM trials) WHERE total > ?)",
                0.6 * self.limit,
            )
            self._execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        if self._database is None:
            return []
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            if not _name(error).startswith(_BUSY):
                self._recover(error)
            return []


def _connect(path: Path) -> sqlite3.Connection:
    # Predictions say something about the user's rows, so the folder is theirs alone.
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=_WAIT_S, isolation_level=None)
    try:
        database.executescript(
            "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;"
            "CREATE TABLE IF NOT EXISTS trials (key TEXT PRIMARY KEY, used, size, crc, body);"
        )
    except sqlite3.Error:
        database.close()
        raise
    return database


def _name(error: sqlite3.Error) -> str:
    return getattr(error, "sqlite_errorname", None) or ""


def _remove_files() -> None:
    for file in cache_folder().glob(f"{_NAME}*"):
        with suppress(OSError):
            file.unlink()


def _checksum(key: str, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(key.encode()))


def _encode(facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    head = json.dumps([facts, layout]).encode()
    return b"".join([head, b"\n", *(array.tobytes() for array in arrays.values())])


def _decode(body: bytes) -> _Record:
    offset = body.index(b"\n") + 1
    facts, layout = json.loads(body[:offset])
    arrays = {}
    for name, (dtype, shape) in layout.items():
        # frombuffer refuses arrays of objects.
        arrays[name] = np.frombuffer(body, dtype, int(np.prod(shape)), offset).reshape(shape).copy()
        offset += arrays[name].nbytes
    return facts, arrays
