"""Rewriting records and documents, whose parsers find every value themselves, and what is attached to them."""

import re
from abc import abstractmethod
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from seqloom.data.clinical import hl7_syntax
from seqloom.data.clinical.parties import PARTIES, Parties, Party
from seqloom.data.documents.signatures import format_by_signature
from seqloom.data.records.draft import Content, Draft, PutFile
from seqloom.data.records.json_values import is_spread
from seqloom.data.records.rewriting import Cell, Record, TextRewriter, Wanted
from seqloom.errors import InputError, require_extra
from seqloom.io.files import HEAD, DataFile
from seqloom.io.limits import DEEPEST_ATTACHMENT
from seqloom.io.output import write_bytes

WHOLE = "text"
"""The one cell of a record, which holds all of it. Vaults hold this."""
_PARSERS = {
    "hl7": ("clinical.hl7:parse_hl7", ["hl7apy"]),
    "fhir": ("clinical.fhir:parse_fhir", ["fhirpathpy"]),
    "xml": ("clinical.cda:parse_xml", ["lxml"]),
    "docx": ("documents.docx:parse_docx", ["lxml"]),
    "pdf": ("documents.pdf:parse_pdf", ["pypdfium2"]),
    "rtf": ("documents.rtf:parse_rtf", []),
    "html": ("documents.html:parse_html", []),
}
_MEDIA_TYPES = {"wordprocessingml": "docx", "html": "html", "fhir+json": "fhir", "xml": "xml", "text/": "text"}
_PARTY = re.compile(rf'"resourceType"\s*:\s*"(?:{"|".join(PARTIES)})"')
_loaded: dict[str, Callable[..., Callable[[], Any]]] = {}


def _parser(name: str) -> Callable[..., Callable[[], Any]]:
    if name not in _loaded:
        path, packages = _PARSERS[name]
        require_extra(f"Redacting {name.upper()}", "records", packages)
        _loaded[name] = resolve_name(f"seqloom.data.{path}")
    return _loaded[name]


def new_draft(place: str, encoding: str = "utf-8") -> Draft:
    return Draft(place, encoding, _attach)


def _attach(draft: Draft, given: Content, media_type: str, put: PutFile) -> None:
    """It is part of its record, so what the record knows goes from it."""
    outer = draft.encoding, draft.patient
    charset = re.search(r"""(?i)charset=["']?([\w-]+)""", media_type)
    draft.depth, draft.encoding = draft.depth + 1, charset[1].lower() if charset else draft.encoding
    name = None
    try:
        content = given() if callable(given) else b64decode("".join(given.split()) + "==")
        stated = next((name for cue, name in _MEDIA_TYPES.items() if cue in media_type.lower()), None)
        name = format_by_signature(content[:HEAD]) or stated
        written = _parse_attached(name, content, draft) if name and draft.depth <= DEEPEST_ATTACHMENT else None
    except (InputError, ValueError, LookupError) as error:
        if isinstance(error, ImportError):
            raise
        written = None
    finally:
        draft.depth, (draft.encoding, draft.patient) = draft.depth - 1, outer
    if written:
        draft.afterwards(lambda: put(written(), "text/plain" if name == "pdf" else media_type))
    else:
        shown = re.match(r"(?:image|audio|video|application|text)/[a-z.+-]{2,30}\b", media_type.lower())
        draft.dropped[f"unreadable attachment of type {shown[0] if shown else 'unknown'}"] += 1
        put(b"", media_type)


def _parse_attached(name: str, content: bytes, draft: Draft) -> Callable[[], bytes]:
    if name not in ("text", "hl7", "fhir"):
        return _parser(name)(content, draft)
    encoding = draft.encoding
    texts = [content.decode(encoding)]
    if "\0" in texts[0]:
        raise InputError("not text")
    if name == "text":
        draft.text(texts[0], partial(texts.__setitem__, 0), "attachment")
        return lambda: texts[0].encode(encoding, "replace")
    written = _parser(name)(texts[0], draft)
    return lambda: written().encode(encoding, "replace")


class DocumentRewriter(TextRewriter):
    """Each record has one cell, which is all of it as the file has it."""

    has_columns = False

    @abstractmethod
    def pieces(self) -> Iterator[tuple[str, str]]:
        """Each record's place and text."""

    def parse(self, text: str, draft: Draft) -> Callable[[], str]:
        return _parser(self.name)(text, draft)

    def read(self) -> Iterator[Record]:
        for place, text in self.pieces():
            record = Record(place, {WHOLE: Cell(text)}, other_size=len(text))
            try:
                self.file.check_bytes(text, place)
                if not self.wanted.is_restoring and text.strip():
                    record.draft = draft = new_draft(place, self.wanted.reading.encoding)
                    written = self.parse(text, draft)
                    draft.afterwards(partial(_fill, record.cells, written))
                    self.dropped += draft.dropped
                elif not text.strip():
                    record = Record(place, {}, text)
            except InputError as error:
                if isinstance(error, ImportError):
                    raise
                self.file.set_aside(error, text)
            else:
                yield record

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        return (record.cells[WHOLE].text if record.cells else record.own for record in records)


def _fill(cells: dict[str, Cell], written: Callable[[], str]) -> None:
    cells[WHOLE] = Cell(written())


class Hl7Rewriter(DocumentRewriter):
    name = "hl7"
    drops_rows = True

    def __init__(self, file: DataFile, wanted: Wanted) -> None:
        if wanted.reading.encoding == "utf-8" and (stated := hl7_syntax.stated_encoding(file.head)):
            file.reading, file.encoding = replace(file.reading, encoding=stated), stated
        super().__init__(file, wanted._replace(reading=file.reading))
        self._syntax: hl7_syntax.Syntax | None = None

    def pieces(self) -> Iterator[tuple[str, str]]:
        name = self.file.name
        return ((f"{name}:{number}", text) for number, text in hl7_syntax.messages(self.file.lines(), name))

    def parse(self, text: str, draft: Draft) -> Callable[[], str]:
        self._syntax = hl7_syntax.syntax_of(text) or self._syntax
        return _parser("hl7")(text, draft, self._syntax)


class FhirRewriter(DocumentRewriter):
    name = "fhir"
    drops_rows = True

    def pieces(self) -> Iterator[tuple[str, str]]:
        if not is_spread(self.file):
            return ((f"{self.file.name}:{number}", line) for number, line in enumerate(self.file.lines(), 1))
        return iter([(self.file.name, self.file.whole())])

    def parse(self, text: str, draft: Draft) -> Callable[[], str]:
        return _parser("fhir")(text, draft, self.wanted.parties)

    def add_parties(self, parties: Parties) -> None:
        """A first pass. It leaves any fault for the second to report."""
        _parser("fhir")
        from seqloom.data.clinical import fhir, fhir_json

        with suppress(InputError):
            for place, text in (piece for piece in self.pieces() if _PARTY.search(piece[1])):
                with suppress(InputError):
                    for _, resource in fhir.resources_in(fhir_json.load(text, place)):
                        if resource["resourceType"] in PARTIES and (names := fhir.names_of(resource)):
                            fhir.know(resource, draft := new_draft(place))
                            parties.add(Party(resource["resourceType"], names[0], list(draft.known)), names)


class _FileRewriter(DocumentRewriter):
    """The file is one record, and says its own encoding. Its cell holds its bytes, as Latin-1."""

    def pieces(self) -> Iterator[tuple[str, str]]:
        if not (content := self.file.whole_bytes()).strip():
            raise InputError(f"{self.file.name}: empty: there is nothing in it. Check that this is the file you meant.")
        yield self.file.name, content.decode("latin-1")

    def parse(self, text: str, draft: Draft) -> Callable[[], str]:
        written = _parser(self.name)(text.encode("latin-1"), draft)
        return lambda: written().decode("latin-1")

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        write_bytes((piece.encode("latin-1") for piece in self.written(records)), out)


class XmlRewriter(_FileRewriter):
    name = "xml"


class HtmlRewriter(_FileRewriter):
    name = "html"


class RtfRewriter(_FileRewriter):
    name = "rtf"


class DocxRewriter(_FileRewriter):
    name = "docx"
    can_print = False


class PdfRewriter(_FileRewriter):
    """Its copy is a text file, and the vault keeps the text in the way that it keeps any such file's."""

    name = "pdf"
    writes = ".txt"

    def read(self) -> Iterator[Record]:
        ((place, content),) = self.pieces()
        text = self.parse(content, draft := new_draft(place))
        record = Record(place, {WHOLE: Cell(_text_of(text))}, rest=self.wanted.name_in_folder, draft=draft)
        draft.afterwards(partial(_fill, record.cells, partial(_text_of, text)))
        self.dropped += draft.dropped
        yield record

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        write_bytes((f"{piece}\n".encode() for piece in self.written(records)), out)


def _text_of(written: Callable[[], str]) -> str:
    return written().encode("latin-1").decode().rstrip("\r\n")
