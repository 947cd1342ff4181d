"""HL7 v2, by field and data type.

Many senders put a value in the wrong place. So within a type that identifies, everything goes unless it looks like the
code that belongs there, and elsewhere a value that does not look like its type is scanned as text.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import cache, partial

from seqloom.data.clinical.hl7_syntax import HEADERS, Syntax, no_header, syntax_of
from seqloom.data.clinical.hl7_types import TYPE_CODES, Spec, field_spec, parts_of
from seqloom.data.records.draft import Draft, Form, Run
from seqloom.data.records.known import YEARS, is_title, kind_of_number

Value = list[list[str]]
"""Components, of subcomponents."""

_TYPES_THAT_IDENTIFY = {
    "PERSON": "XPN XCN CNN PPN FN",
    "ADDRESS": "XAD AD SAD",
    "PHONE": "XTN",
    "ID": "CX EI EIP DLN PLN AUI",
    "URL": "RP",
    "ORG": "XON",
    "FACILITY": "HD PL LA1 LA2 NDL",
}
_KIND_OF_TYPE = {type: kind for kind, types in _TYPES_THAT_IDENTIFY.items() for type in types.split()}
# Fields whose type is a plain string or a code, and whose name says more.
_NAMES_THAT_IDENTIFY = {
    "ID": "SSN|SOCIAL_SEC|CONTROL_(ID|NUMBER)|(POLICY|GROUP|CASE|CARD|ID|PRESCRIPTION|SERIAL|TRANSIT|LICENSE)_NUMBER$"
    "|(PLACER|FILLER)_FIELD|TAX_ID|TRANSACTION_(BATCH_)?ID|BAR_CODE|FILE_NAME|POINTER|SECURITY$|PRE_ADMIT_CERT|AE_TITLE"
    "|OTHER_IDENTIFIER|DEVICE_LOT|QUERY_(ID|TAG)|SCHEDULE_ID",
    "GPE": "BIRTH_PLACE|COUNTY|ACCIDENT_LOCATION|MILITARY_STATION",
    "PERSON": "CASE_MANAGER|BROUGHT_IN_BY|OPERATOR_NAME|CERTIFICATION_CONTACT|SUBJECT_NAME|BACKUP_PERSON",
    "EMAIL": "E_MAIL",
    "FACILITY": "SERVICING_FACILITY|FACILITY_ID|PRODUCER_(S_)?ID|ENTERING_ORGANIZATION|(^|STEP_|INITIATING_)LOCATION$",
    "ORG": "PAYOR_COMPANY|MILITARY_ORGANIZATION|EMPLOYER_INFORMATION",
}
_TIMES, _CODED, _TEXTS = ("DTM", "DT", "TS"), ("CWE", "CE", "CNE", "CF"), ("ST", "TX", "FT")
_NEVER_IDENTIFY = re.compile(
    "MESSAGE_PROFILE|VERSION|SOFTWARE_(BINARY|PRODUCT)|REFERENCES_RANGE|SUB_ID|CHARACTER_SET|LOT_NUMBER|COMPARATOR|SEPARATOR"
)
_SAYS_A_TYPE = re.compile(r"TYPE|STATUS|ORDER$|TABLE|CONTEXT|REASON|SCHEME|USAGE|INDICATOR|(USE|ION)_CODE")
_STAMP = re.compile(r"(?:1[89]|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:\d{4}|\d{6}(?:\.\d+)?)?(?:[+-]\d{4})?")
_SMALL_NUMBER = re.compile(r"[+-]?\d{0,6}(?:\.\d*)?")
_CODE_SLOTS, _NAME_SLOTS = {0: 2, 3: 5, 9: 11}, {1: 0, 4: 3, 10: 9}
"""In a coded value, the coding system of each code, and the code of each name."""
_ORIGINAL_TEXT = 8


def parse_hl7(message: str, draft: Draft, syntax: Syntax | None = None) -> Callable[[], str]:
    """`syntax` is that of the header before, for a batch's trailer."""
    if not (syntax := syntax_of(message) or syntax):
        raise no_header(draft.place)
    return _Message(message, syntax, draft).written


@cache
def _kind_by_name(name: str) -> str:
    return next((kind for kind, cue in _NAMES_THAT_IDENTIFY.items() if re.search(cue, name)), "")


class _Message:
    def __init__(self, message: str, syntax: Syntax, draft: Draft) -> None:
        self._syntax, self._draft = syntax, draft
        self._segments = syntax.segments(message)
        self._raw = [segment.body.split(syntax.field) for segment in self._segments]
        self._fields = [{at: syntax.split(raw) for at, raw in _filled(own)} for own in self._raw]
        self._column, self._cue = "", ""
        self._note: list[Run] = []
        self._note_of = ("", "")
        """A report is often one OBX or NTE a line, and is read as the one text that it is."""
        named = [(raw[0], fields) for raw, fields in zip(self._raw, self._fields, strict=True)]
        draft.patient = next((_patient(fields) for name, fields in named if name == "PID"), draft.patient)
        for name, fields in named:
            self._segment(name, fields)
        self._end_note()

    def written(self) -> str:
        pieces = []
        for segment, raw, fields in zip(self._segments, self._raw, self._fields, strict=True):
            for number, field in fields.items():
                raw[number - (raw[0] in HEADERS)] = self._syntax.joined(field)
            pieces += [segment.before, self._syntax.field.join(raw), segment.after]
        return "".join(pieces)

    def _segment(self, name: str, fields: dict[int, list[Value]]) -> None:
        if name == "PID":
            self._end_note()
            self._draft.patient = _patient(fields)
        for number, field in fields.items():
            spec, self._column = field_spec(name, number), f"{name}-{number}"
            label = ""
            if self._column == "OBX-5":
                spec, label = Spec(_first(fields, 2), "OBSERVATION_VALUE"), _first(fields, 3, 1) or _first(fields, 3)
            if self._column == "NTE-3" or (spec and label and spec.type in _TEXTS):
                self._add_to_note(field, label, "" if name == "NTE" else label + (spec.type if spec else ""))
                continue
            for value in field:
                if spec and label and spec.type in ("NM", "SN") and YEARS.fullmatch(_first(fields, 6)):
                    self._add(Form.AGE, value[min(spec.type == "SN", len(value) - 1)], 0, "OLD_AGE")
                elif spec:
                    self._field(spec, value, label)
                else:
                    self._scan(value)

    def _add_to_note(self, field: list[Value], label: str, subject: str) -> None:
        if (self._column, subject) != self._note_of or subject.endswith("ST"):
            self._end_note()
            self._note, self._note_of = [Run(f"{label}: ")] * bool(label), (self._column, subject)
        for value in field:
            self._note += [*self._runs(value), Run("\n")]

    def _end_note(self) -> None:
        self._draft.passage(self._note[:-1], self._note_of[0])
        self._note, self._note_of = [], ("", "")

    def _field(self, spec: Spec, value: Value, label: str) -> None:
        self._cue = f"{spec.name} {value[4][0] if spec.type == 'CX' and len(value) > 4 else ''}"
        kind = "" if spec.type in (*_KIND_OF_TYPE, *_TIMES, "NM", "ID") else _kind_by_name(spec.name)
        if "BIRTH" in spec.name and spec.type in _TIMES:
            self._draft.known.add_birth(value[0][0])
        if spec.type == "XTN" and len(value) > 6:
            self._draft.known.add(value[5][0] + value[6][0], "PHONE")
        if spec.type == "ED":
            self._attachment(value)
        elif _NEVER_IDENTIFY.search(spec.name) and not kind:
            self._draft.passage(self._runs(value), self._column, Form.TERM if spec.type in _TEXTS else Form.CODE)
        else:
            self._value(spec, value, kind, label)

    def _value(self, spec: Spec, value: Value, kind: str, label: str = "") -> None:
        """`kind` is that of the type that it lies in, if that identifies."""
        if spec.type in _CODED and not kind:
            self._coded(value)
        elif not (parts := parts_of(spec.type)) and not kind and spec.type in _TEXTS:
            self._scan(value, label)
        else:
            self._know_name(spec.type, [part[0] for part in value])
            kind = _KIND_OF_TYPE.get(spec.type, kind)
            for at, holder in enumerate(value):
                if spec.type in _CODED and at in _CODE_SLOTS.values():
                    continue
                own = spec if spec.type in _CODED or not (parts or at) else parts[at] if at < len(parts) else None
                self._component(own or Spec("ST", ""), holder, kind, label)

    def _component(self, spec: Spec, holder: list[str], kind: str, label: str) -> None:
        if spec.type in _CODED and not kind and "TO_LOCATION" not in spec.name:
            self._coded([[each] for each in holder], holder)
            return
        parts = () if spec.type in _CODED else parts_of(spec.type)
        self._know_name(spec.type, holder)
        kind = _KIND_OF_TYPE.get(spec.type, kind) or "FACILITY" * ("TO_LOCATION" in spec.name)
        for at, raw in enumerate(holder):
            if raw.strip() not in ("", '""'):
                own = parts[at] if at < len(parts) else Spec("ST", spec.name) if at else spec
                while own.type not in _CODED and (inner := parts_of(own.type)):
                    kind, own = _KIND_OF_TYPE.get(own.type, kind), inner[0]
                if own.type in _TIMES:
                    self._add(Form.TIME, holder, at, "DATE")
                elif kind:
                    self._identifying(own, holder, at, kind, spec.name)
                else:
                    self._plain(own, holder, at, label)

    def _know_name(self, type: str, parts: list[str]) -> None:
        if type in ("XPN", "XCN", "CNN", "PPN"):
            family, *given = parts[type != "XPN" :][:3] or [""]
            self._draft.known.add_name(given, [family])

    def _identifying(self, spec: Spec, holder: list[str], at: int, kind: str, within: str) -> None:
        name, text = spec.name, holder[at].strip()
        if "STATE" in name or name == "COUNTRY":
            self._add(
                Form.WHOLE if spec.type == "ST" else Form.STRICT, holder, at, "STATE" if "STATE" in name else name
            )
        elif spec.type == "ID" or _SAYS_A_TYPE.search(name):
            if len(text) > 3 and text.upper() not in TYPE_CODES:
                self._add(Form.STRICT, holder, at, "OTHER")
        elif "CHECK" in name:
            self._add(Form.STRICT, holder, at, "OTHER")
        elif re.search("CITY$|COUNTY|GEOGRAPHIC", name) or kind == "GPE":
            self._add(Form.WHOLE, holder, at, "GPE", is_known=True)
        elif re.search("POSTAL|CENSUS", name):
            self._add(Form.STRICT, holder, at, "ADDRESS", is_known=True)
        elif re.search("IDENTIFIER$|ID_NUMBER|UNIVERSAL_ID", name) or (kind == "ID" and name != "NAMESPACE_ID"):
            self._add(Form.ID, holder, at, kind_of_number(self._cue), is_known="UNIVERSAL" not in name)
        elif kind in ("PHONE", "URL"):
            self._add(Form.STRICT, holder, at, "EMAIL" if "@" in text else kind, is_known=True)
        elif not (kind == "PERSON" and re.search("PREFIX_E|SUFFIX|DEGREE", name) and is_title(text)):
            # A ward or a bed has a name such as ICU, which is no identifier in a note.
            is_a_name = "FACILITY" in f"{within} {self._cue}" if kind in ("FACILITY", "ID") else "_E_G_" not in name
            self._add(Form.WHOLE, holder, at, "FACILITY" if kind == "ID" else kind, is_known=is_a_name)

    def _plain(self, spec: Spec, holder: list[str], at: int, label: str) -> None:
        text = holder[at].strip()
        if len(text) < 4 or (_SMALL_NUMBER.fullmatch(text) and not (label and text.isdigit() and len(text) > 4)):
            return
        if _STAMP.fullmatch(text):
            self._add(Form.TIME, holder, at, "DATE")
        elif spec.type == "NM" and label:  # a count of copies is long too, so only its label makes it an identifier
            self._draft.passage([Run(f"{label}: "), *self._leaf(holder, at)], self._column, Form.TERM)
        elif spec.type in _TEXTS or re.search(r"\s", text):
            self._draft.passage(self._leaf(holder, at), self._column)
        else:
            self._draft.passage(self._leaf(holder, at), self._column, Form.CODE if text.isalpha() else Form.TERM)

    def _coded(self, value: Value, holder: list[str] | None = None) -> None:
        """With a `holder`, its parts are the subcomponents there."""
        texts = [part[0].strip() for part in value] + [""] * 12
        for at, part in enumerate(value):
            if not any(part) or (at in _CODE_SLOTS and texts[_CODE_SLOTS[at]] and " " not in texts[at]):
                continue
            runs = self._leaf(holder, at) if holder else self._runs([part])
            if at == _ORIGINAL_TEXT or (at in _NAME_SLOTS and not texts[_NAME_SLOTS[at]]):
                form = Form.TEXT
            elif at in _CODE_SLOTS:
                form = Form.TEXT if " " in texts[at] else Form.CODE
            else:
                form = Form.TERM if at in _NAME_SLOTS else Form.CODE
            if len(texts[at]) > 3 or len(part) > 1 or not texts[at].isascii():
                self._draft.passage(runs, self._column, form)

    def _scan(self, value: Value, label: str = "") -> None:
        for holder in value:
            for at, raw in enumerate(holder):
                if _STAMP.fullmatch(raw.strip()):
                    self._add(Form.TIME, holder, at, "DATE")
        runs = self._runs(value, without=_STAMP)
        self._draft.passage([Run(f"{label}: "), *runs] if label else runs, self._column)

    def _attachment(self, value: Value) -> None:
        if len(value) != 5 or len(value[4]) > 1 or value[3][0].upper() not in ("BASE64", "HEX"):
            self._scan(value)
            return
        self._value(Spec("ED", ""), value[:4], "")
        is_hex, (data,) = value[3][0].upper() == "HEX", value[4]

        def put(content: bytes, media_type: str) -> None:
            value[4][0] = self._syntax.escaped(content.hex() if is_hex else b64encode(content).decode())
            if media_type != stated:
                value[1][0], value[2][0] = "TEXT", "plain"

        stated = f"{value[1][0]}/{value[2][0]}".lower().replace("tx/", "text/")
        if data.strip():
            text = "".join(run.text for run in self._leaf(value[4], 0))
            self._draft.attachment(partial(bytes.fromhex, text) if is_hex else text, stated, put)

    def _leaf(self, holder: list[str], at: int) -> list[Run]:
        return self._syntax.runs(holder, at, self._draft.encoding)

    def _runs(self, value: Value, without: re.Pattern[str] | None = None) -> list[Run]:
        runs: list[Run] = []
        for holder in value:
            for at, raw in enumerate(holder):
                if raw and not (without and without.fullmatch(raw.strip())):
                    runs += [Run(" "), *self._leaf(holder, at)]
        return runs[1:]

    def _add(self, form: Form, holder: list[str], at: int, kind: str, *, is_known: bool = False) -> None:
        text = "".join(run.text for run in self._leaf(holder, at)).strip()
        if is_known:
            self._draft.known.add(text, kind)
        self._draft.add(form, text, lambda new: holder.__setitem__(at, self._syntax.escaped(new)), self._column, kind)


def _filled(raw: list[str]) -> Iterator[tuple[int, str]]:
    """Each field that holds something, by its number. A header's first two are the delimiters."""
    is_header = raw[0] in HEADERS
    return ((at + is_header, field) for at, field in enumerate(raw) if field and at > is_header)


def _first(fields: dict[int, list[Value]], number: int, component: int = 0) -> str:
    value = fields[number][0] if number in fields else []
    return value[component][0].strip() if component < len(value) else ""


def _patient(fields: dict[int, list[Value]]) -> str | None:
    """The record number, which other systems know the patient by, or else the first number."""
    numbers = [value for at in (3, 2, 4) for value in fields.get(at, ()) if value[0][0].strip()]
    numbers.sort(key=lambda value: value[4:5] != [["MR"]])
    return numbers[0][0][0].strip() if numbers else None
