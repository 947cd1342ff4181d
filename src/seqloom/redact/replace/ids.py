"""New ids that are the same throughout a job, so that its records stay joined."""

import hashlib
import re
import sqlite3
from base64 import b32encode
from collections.abc import Callable
from functools import cache, lru_cache
from uuid import UUID

from seqloom.redact.secret import Secret

_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_OID = re.compile(r"[012](?:\.\d+){2,}")
_SCHEME = re.compile("urn:(?:uuid|oid):|")


class Ids:
    """With a secret, an id follows from it and the value, and so agrees between jobs.

    Without one, it follows from the order in which the job meets the values, and no guess at a value can be tested
    against it. `job` tells one job's ids from another's.
    """

    def __init__(self, secret: Secret | None, job: Callable[[], str]) -> None:
        self._secret, self._job = secret, cache(job)
        # With no name, SQLite spills to a file that has none either, and so cannot be left behind.
        self._met = sqlite3.connect("", check_same_thread=False)
        self._met.execute("CREATE TABLE met (value BLOB UNIQUE)")
        self.replace = lru_cache(4096)(self._replace)

    def _replace(self, given: str) -> str:
        """A UUID stays a UUID, and an OID an OID."""
        scheme = _SCHEME.match(given)[0]  # type: ignore[index]
        value = given[len(scheme) :]
        if _UUID.fullmatch(value) or "uuid" in scheme:
            return f"{scheme}{UUID(bytes=self._digest(value.lower())[:16], version=4)}"
        if _OID.fullmatch(value) or scheme:
            return f"{scheme}2.25.{int.from_bytes(self._digest(value)[:15])}"
        return b32encode(self._digest(value))[:12].decode().lower()

    def _digest(self, value: str) -> bytes:
        if self._secret:
            return self._secret.number("pseudonym", value).to_bytes(32)
        key = hashlib.sha256(value.encode(errors="surrogatepass")).digest()[:16]
        row = self._met.execute("SELECT rowid FROM met WHERE value = ?", [key]).fetchone()
        number = row[0] if row else self._met.execute("INSERT INTO met VALUES (?)", [key]).lastrowid
        return hashlib.sha256(f"{self._job()}:{number}".encode()).digest()

    def close(self) -> None:
        self._met.close()
