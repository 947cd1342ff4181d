"""The originals of redacted texts, encrypted, in a SQLite file. docs/design.md gives the format.

An entry is found by a keyed digest of its redacted row. Placeholders can make two rows the same, and then their order
tells them apart.
"""

import hmac
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from seqloom.errors import InputError, writing
from seqloom.redact.secret import stretched

FORMAT = 1
_NONCE = 12
_TABLES = """
    BEGIN;
    CREATE TABLE about (name TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE entries (row BLOB, nth INTEGER, text BLOB, original BLOB, sealed BLOB, PRIMARY KEY (row, nth));
    CREATE INDEX by_text ON entries (text, original);
"""
_Flags = dict[str, Any]
_AMBIGUOUS = "Restore the file as `redact` wrote it, with all its rows and columns."


class Vault:
    def __init__(self, database: sqlite3.Connection, path: Path, key: bytes, *, is_new: bool) -> None:
        self._database, self._path = database, path
        about: dict[str, Any] = (
            {"format": FORMAT, "salt": os.urandom(16)} if is_new else dict(database.execute("SELECT * FROM about"))
        )
        if about.get("format") != FORMAT:
            raise InputError(f"{path}: this vault is from a newer seqloom, or is none. Upgrade seqloom.")
        try:
            keys = stretched(key, about["salt"])
            self._cipher, self._digest_key = AESGCM(keys[:32]), keys[32:]
            is_its_key = is_new or hmac.compare_digest(about["check"], self._digest("check"))
            self._last: dict[str, _Flags] = dict(json.loads(about.get("reading", "{}")))
            self._earlier: list[tuple[str, _Flags]] = [(a, dict(b)) for a, b in json.loads(about.get("earlier", "[]"))]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: this vault is damaged. Use a copy of it.") from error
        if not is_its_key:
            raise InputError(f"{path}: this is not the key that the vault was made with. Give that key.")
        if is_new:
            database.executescript(_TABLES)
            database.executemany("INSERT INTO about VALUES (?, ?)", [*about.items(), ("check", self._digest("check"))])
            self.commit()
        database.execute("CREATE TEMP TABLE met (row BLOB PRIMARY KEY, times INTEGER, place TEXT) WITHOUT ROWID")

    def readings(self, suffix: str) -> list[_Flags]:
        """The flags that files with this ending were read with, the latest first."""
        return [self._last.get(suffix, {}), *(flags for ending, flags in self._earlier if ending == suffix)]

    def formats(self) -> set[Any]:
        return {flags.get("format") for flags in (*self._last.values(), *(flags for _, flags in self._earlier))}

    def remember_reading(self, suffix: str, flags: _Flags) -> None:
        earlier = [(suffix, self._last.get(suffix, flags)), *self._earlier]
        self._earlier = [each for each in earlier if each != (suffix, flags)]
        self._last[suffix] = flags
        rows = [("reading", json.dumps(self._last)), ("earlier", json.dumps(self._earlier))]
        self._database.executemany("REPLACE INTO about VALUES (?, ?)", rows)

    def holds(self, row: Any) -> bool:
        return bool(self._one("SELECT 1 FROM entries WHERE row = ?", self._digest("row", row)))

    def holds_text(self, redacted: str) -> bool:
        return bool(self._one("SELECT 1 FROM entries WHERE text = ?", self._digest("text", redacted)))

    def put(self, place: str, row: Any, redacted: str, original: Any) -> None:
        key, nth = self._meet(place, row)
        plain, text = json.dumps(original).encode(), self._digest("text", redacted)
        identity = self._digest("original", redacted, original)
        earlier = self._one("SELECT original FROM entries WHERE row = ? AND nth = ?", key, nth)
        if earlier is None:
            nonce = os.urandom(_NONCE)
            sealed = nonce + self._cipher.encrypt(nonce, zlib.compress(plain, 1), text + key + nth.to_bytes(8))
            self._database.execute("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", [key, nth, text, identity, sealed])
        elif earlier[0] != identity:
            raise InputError(
                f"{place}: {self._path} holds another original for the same redacted text, from an earlier run, "
                "and could not tell them apart. Use a new --vault, or give each row an id."
            )

    def get(self, place: str, row: Any, redacted: str) -> Any:
        (key, nth), text = self._meet(place, row), self._digest("text", redacted)
        entry = self._one("SELECT row, nth, sealed FROM entries WHERE row = ? AND nth = ?", key, nth)
        if entry is None:  # the rest of the row has changed, so the text must do alone
            first = self._one("SELECT row, nth, sealed, original FROM entries WHERE text = ? ORDER BY original", text)
            if first is None:
                raise InputError(
                    f"{place}: {self._path} does not hold this text. It was changed after redaction, or belongs to "
                    "another vault."
                )
            if self._one("SELECT 1 FROM entries WHERE text = ? AND original > ?", text, first[3]):
                raise InputError(f"{place}: several originals became this same text. {_AMBIGUOUS}")
            entry = first[:3]
        key, nth, sealed = entry
        try:
            packed = self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], text + key + nth.to_bytes(8))
        except (InvalidTag, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"{self._path}: the entry for {place} is damaged. Use a copy of the vault.") from error
        return json.loads(zlib.decompress(packed))

    def check_none_missing(self) -> None:
        """Of rows that are alike, some may have been dropped, and then their order says nothing."""
        doubtful = self._one(
            "SELECT place FROM met CROSS JOIN entries USING (row) GROUP BY met.row "
            "HAVING count(*) > times AND min(original) != max(original)"
        )
        if doubtful:
            raise InputError(f"{doubtful[0]}: several originals became this row, and not all are here. {_AMBIGUOUS}")

    def commit(self) -> None:
        """Returns when the disk has the entries."""
        self._database.commit()

    def _meet(self, place: str, row: Any) -> tuple[bytes, int]:
        """A row's key, and how often this run has met it before."""
        key = self._digest("row", row)
        times = (self._one("SELECT times FROM met WHERE row = ?", key) or [0])[0]
        self._database.execute("REPLACE INTO met VALUES (?, ?, ?)", [key, times + 1, ascii(place)[1:-1]])
        return key, times

    def _one(self, query: str, *values: Any) -> Any:
        return self._database.execute(f"{query} LIMIT 1", values).fetchone()

    def _digest(self, *parts: Any) -> bytes:
        return hmac.digest(self._digest_key, json.dumps(parts).encode(), "sha256")[:16]


@contextmanager
def open_vault(path: Path, key: bytes, *, to_write: bool) -> Iterator[Vault]:
    """Writing adds to a vault that is there, and keeps every other command out of it until the work has ended."""
    if not path.exists():
        if not to_write:
            raise InputError(f"{path}: there is no such vault. Name the file that `redact --vault` wrote.")
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # SQLite gives its journal the same mode
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            database.execute("PRAGMA synchronous = EXTRA")
            if to_write:  # in this order, or two that start together would each keep the other out
                database.executescript("BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT;")
            is_new = to_write and not database.execute("SELECT 1 FROM sqlite_master").fetchone()
            try:
                yield Vault(database, path, key, is_new=is_new)
            except BaseException:
                if is_new:
                    _remove_if_empty(database, path)
                raise
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise InputError(f"{path}: another command is using this vault. Wait for it to end.") from error
        raise InputError(
            f"{path}: cannot use this as a vault ({error}). Check the path and the free space, or use a copy of it."
        ) from error


def _remove_if_empty(database: sqlite3.Connection, path: Path) -> None:
    """While it is still locked, so that it cannot have become another job's."""
    database.rollback()
    if (
        database.execute("SELECT 1 FROM sqlite_master").fetchone()
        and database.execute("SELECT 1 FROM entries").fetchone()
    ):
        return
    try:
        path.unlink()
    except PermissionError:  # Windows removes no file that is open, here or in another job
        database.close()
        with suppress(PermissionError):
            path.unlink()
