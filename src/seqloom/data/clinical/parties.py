"""The people and places of a FHIR export. A note lies in one file, and its patient's name in another."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

PARTIES = dict.fromkeys(("Patient", "Practitioner", "PractitionerRole", "RelatedPerson", "Person"), "PERSON")
PARTIES |= {"Organization": "ORG", "Location": "FACILITY"}
"""The kind of each one's name."""


class Party(NamedTuple):
    type: str
    id: str
    known: list[tuple[str, str]]


class Parties:
    def __init__(self, fill: Callable[[], None]) -> None:
        """`fill` adds them all. It is called when the first is sought, since most jobs have no FHIR."""
        self._fill = cache(fill)
        # With no name, SQLite spills to a file that has none either, and so cannot be left behind.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE parties (name TEXT, type TEXT, party TEXT, PRIMARY KEY (name, type))")

    def add(self, party: Party, names: Iterable[str]) -> None:
        rows = [(ascii(name), party.type, json.dumps(party)) for name in names]
        self._database.executemany("INSERT OR IGNORE INTO parties VALUES (?, ?, ?)", rows)

    def find(self, type: str, name: str) -> Party | None:
        """With no `type`, any will do."""
        if type and type not in PARTIES:
            return None
        self._fill()
        query = "SELECT party FROM parties WHERE name = ? AND ? IN (type, '')"
        if not (row := self._database.execute(query, [ascii(name), type]).fetchone()):
            return None
        type, id, known = json.loads(row[0])
        return Party(type, id, [(value, kind) for value, kind in known])

    def close(self) -> None:
        self._database.close()
