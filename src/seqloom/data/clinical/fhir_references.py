"""FHIR's references, whose ids must change just as those of the resources that they name do."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, unquote

from seqloom.data.records.draft import Draft, Form, Put

REFERENCE = re.compile(
    r"(?P<base>https?://[^?#]*?/)??(?P<type>[A-Z][A-Za-z]+)"
    r"(?:/(?P<id>[^/?#\s]+)(?P<version>/_history/[\w.-]+)?)?(?:\?(?P<query>.*))?"
)
_STANDARD = re.compile(
    r"urn:(?!uuid)|https?://(?:[\w.-]+\.)?(?:hl7\.org|loinc\.org|snomed\.info|unitsofmeasure\.org|nih\.gov|w3\.org"
    r"|ihe\.net|nema\.org|who\.int|ama-assn\.org|nucc\.org|cms\.gov)/?"
)


def is_standard(address: str) -> bool:
    return bool(_STANDARD.match(address))


def target_of(reference: str) -> tuple[str, str]:
    """The type of resource, where it says, and its id or the value of its identifier."""
    if not (found := REFERENCE.fullmatch(reference)):
        return "", reference
    return found["type"], found["id"] or unquote(found["query"] or "").rpartition("=")[2].rpartition("|")[2]


def scan_reference(reference: str, put: Put, draft: Draft, column: str) -> None:
    pieces = _Pieces(draft, column, put)
    if not (found := REFERENCE.fullmatch(reference)):
        pieces.fixed("#" * reference.startswith("#"))
        pieces.id(reference.removeprefix("#"))
        return
    if found["base"]:  # two servers may each have a Patient/1
        pieces.id(found["base"], lambda new: f"https://{new}.invalid/", "URL")
    pieces.fixed(found["type"])
    if found["id"]:
        pieces.fixed("/")
        pieces.id(found["id"])
        pieces.fixed(found["version"] or "")
    if found["query"]:
        pieces.fixed("?")
        pieces.query(found["query"])


def scan_query(query: str, put: Put, draft: Draft, column: str) -> None:
    _Pieces(draft, column, put).query(query)


class _Pieces:
    def __init__(self, draft: Draft, column: str, put: Put) -> None:
        self._draft, self._column, self._put = draft, column, put
        self._pieces: list[str] = []

    def fixed(self, text: str) -> None:
        self._pieces.append(text)

    def id(self, text: str, write: Callable[[str], str] = str, kind: str = "ID", *, is_quoted: bool = False) -> None:
        put = partial(self._replace, len(self._pieces), write)
        self._pieces.append(text)
        self._draft.add(Form.ID, unquote(text) if is_quoted else text, put, self._column, kind)

    def query(self, query: str) -> None:
        """Every value of a search is taken for an identifier. The system before a bar stays."""
        for at, parameter in enumerate(query.split("&")):
            found = re.fullmatch(r"(?s)([\w.:?-]+=(?:.*(?:\||%7[Cc])|[A-Z][A-Za-z]+/)?)?(.*)", parameter)
            assert found
            self.fixed("&" * bool(at) + (found[1] or ""))
            self.id(found[2], partial(quote, safe=":"), is_quoted=True)

    def _replace(self, at: int, write: Callable[[str], str], new: str) -> None:
        self._pieces[at] = write(new)
        self._put("".join(self._pieces))
