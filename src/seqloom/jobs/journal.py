"""The answers that a job has so far, kept until its output is whole.

A job that goes on reads its input and writes its output from the start again, and takes the answers from here in
place of the model. That works for every format, and no row can be lost or doubled.
"""

import json
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from seqloom.errors import InputError

_COMMIT_SECONDS = 1.0


class Journal:
    """Values are anything that JSON holds."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._committed = database, time.monotonic()
        database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value BLOB)")

    def __len__(self) -> int:
        return self._database.execute("SELECT count(*) FROM answers").fetchone()[0]

    def get(self, key: str) -> Any:
        found = self._database.execute("SELECT value FROM answers WHERE key = ?", [key]).fetchone()
        return found and json.loads(zlib.decompress(found[0]))

    def put(self, key: str, value: Any) -> None:
        self._database.execute(
            "REPLACE INTO answers VALUES (?, ?)", [key, zlib.compress(json.dumps(value).encode(), 1)]
        )
        if time.monotonic() - self._committed > _COMMIT_SECONDS:
            self._database.commit()
            self._committed = time.monotonic()


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    is_slight = False
    try:
        with closing(sqlite3.connect(folder / "journal.sqlite")) as database:
            journal = Journal(database)
            try:
                yield journal
            finally:
                database.commit()
                is_slight = len(journal) <= 1  # one chunk is not worth a folder left behind
    except (sqlite3.Error, zlib.error) as error:
        raise InputError(
            f"{folder}: cannot keep the job's progress here ({error}). Free some space and run again, or delete "
            "this folder to start over."
        ) from error
    finally:
        if is_slight:
            shutil.rmtree(folder, ignore_errors=True)
