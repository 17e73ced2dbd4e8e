"""An SQLite file that may be missing, full or corrupt without stopping the daemon."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from thermotor.domain.errors import ConfigError
from thermotor.system.log import log, log_sparingly

#: A statement, and the rows of parameters to run it with.
Change = tuple[str, Iterable[Sequence[Any]]]

_PATIENCE_AT_START_SECONDS = 30.0
_PATIENCE_SECONDS = 0.2
# Long enough for someone to see it. The new file works, so it is no lasting problem.
_DAMAGE_SHOWN_SECONDS = 86400
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Database:
    """Not thread-safe: its owner holds a lock."""

    def __init__(self, path: Path, migrations: Sequence[str]) -> None:
        """The schema's version is the number of migrations that have run. Raises ConfigError for a newer file."""
        #: Rises whenever the file starts empty again, so that the owner can write all that it knows.
        self.generation = 0
        self._path = path
        self._migrations = migrations
        self._connection: sqlite3.Connection | None = None
        self._failure: str | None = None
        self._damage: str | None = None
        self._damage_shown_until = 0.0
        # At the start, the stored state is worth waiting for. Later, an alarm must not wait for a backup's lock.
        self._patience_seconds = _PATIENCE_AT_START_SECONDS
        self.read("SELECT 1")
        self._patience_seconds = _PATIENCE_SECONDS

    @property
    def problem(self) -> str | None:
        return self._failure or (self._damage if time.monotonic() < self._damage_shown_until else None)

    @property
    def is_failing(self) -> bool:
        return self._failure is not None

    def read(self, query: str, *parameters: object) -> list[Any]:
        """No rows if the file cannot be read."""
        try:
            return self._connect().execute(query, parameters).fetchall()
        except sqlite3.DatabaseError as error:
            self._fail(error)
            return []

    def write(self, changes: Iterable[Change]) -> bool:
        """All or nothing. True once the changes would survive a power cut."""
        try:
            with self._connect() as connection:
                for statement, rows in changes:
                    connection.executemany(statement, rows)
        except sqlite3.DatabaseError as error:
            self._fail(error)
            return False
        self._failure = None
        return True

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            connection = sqlite3.connect(self._path, timeout=self._patience_seconds, check_same_thread=False)
            connection.text_factory = partial(str, errors="replace")  # one damaged row must not hide the others
            self._connection = connection
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(self._migrations):
                self.close()
                raise ConfigError(
                    f"{self._path} has schema {version}, and this thermotor knows {len(self._migrations)}. "
                    "Upgrade thermotor, or move the file away."
                )
            # One file, which needs no room to be opened and read on a full disk, as a write-ahead log would.
            connection.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL")
            for number, script in enumerate(self._migrations[version:], start=version + 1):
                connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT")
            connection.execute(f"PRAGMA busy_timeout = {round(1000 * _PATIENCE_SECONDS)}")
        return self._connection

    def _fail(self, error: sqlite3.DatabaseError) -> None:
        self.close()
        self._failure = f"{self._path} cannot be used: {error}"
        if getattr(error, "sqlite_errorcode", 0) & 255 not in _DAMAGE_CODES:
            log_sparingly(self._path, "%s. Alarms still go out.", self._failure)
            return
        aside = self._path.with_name(f"{self._path.name}.corrupt-{time.time_ns()}")
        with suppress(OSError):
            self._path.rename(aside)
            self._failure, self._damage = None, f"{self._path.name} was corrupt, and is set aside as {aside}"
            self._damage_shown_until = time.monotonic() + _DAMAGE_SHOWN_SECONDS
            self.generation += 1
            log.error("%s", self._damage)
            Path(f"{self._path}-journal").rename(f"{aside}-journal")
