"""The operators: what takes the place of each finding."""

from base64 import b32encode
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqloom.data.records.draft import Form
from seqloom.redact.detect.finder import Document, Note
from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.repeats import name_parts
from seqloom.redact.folding import key_of, words
from seqloom.redact.kinds import NUMBERS, PLACES, SURE, Finding
from seqloom.redact.policy import Policy
from seqloom.redact.replace.shifting import WrittenDays
from seqloom.redact.replace.surrogates import Mention, Surrogates
from seqloom.redact.replace.typed import capped_age, in_year, is_stamp, moved_stamp, three_digit_zip, year_of
from seqloom.redact.secret import Secret

_MOST_DAYS = 365
_LEAST_DAYS = 31  # so that a month alone moves too
_LEAP_YEAR = 2000
_MOST_NAMESAKES = 50
_LONGEST_TITLE = 12


class Edit(NamedTuple):
    """It holds no identifier, so a job's journal may keep it."""

    start: int
    end: int
    kind: str
    score: float
    new: str | None
    """None for an id that joins records, which only the job as a whole can replace."""


class Replacer:
    def __init__(self, policy: Policy, key: bytes | None) -> None:
        self._policy = policy
        self.secret = None if key is None else Secret(key)
        self._makes_up = "surrogate" in policy.operators

    @property
    def key_check(self) -> int | None:
        """Tells one key from another."""
        return None if self.secret is None else self.secret.number("check", "")

    def __call__(self, notes: Document, findings: Sequence[list[Finding]]) -> list[list[Edit]]:
        """For each note of one document, what takes the place of each finding."""
        mentions = [
            (note.text[each.start : each.end], each.kind)
            for note, own in zip(notes, findings, strict=True)
            for each in own
            if not is_stamp(note)
        ]
        known = (pair for note in notes for pair in note.known)
        numbering = _Numbering([value for value, kind in (*mentions, *known) if kind == "PERSON"])
        shifts = self._policy.shifts_dates or any(note.operator == "shift" for note in notes)
        calendar = _Calendar(self.secret, notes, mentions, self._policy) if shifts else None
        surrogates = Surrogates(self.secret, list(_people(notes, findings))) if self.secret and self._makes_up else None

        def replacement(note: Note, value: str, kind: str, score: float) -> str | None:
            operator = note.operator or self._policy.operator(kind)
            if note.form in (Form.TIME, Form.INSTANT, Form.AGE) or operator == "zip3":
                return self._typed(note, operator, calendar)
            if note.form is Form.ID:
                return None
            # If a doubtful finding was a drug or a score, no reader could tell from a name or a date in its place.
            if calendar and operator == "shift" and score >= SURE:
                made = calendar.shifted(value, note.patient)
            elif surrogates and operator == "surrogate" and score >= SURE:
                made = surrogates(value, kind)
            else:
                made = None if note.form is Form.STRICT else self._replacement(value, kind, operator)
            return made or ("" if note.form is Form.STRICT else numbering.placeholder(value, kind))

        edits = []
        for note, own in zip(notes, findings, strict=True):
            made = (
                Edit(start, end, kind, score, replacement(note, note.text[start:end], kind, score))
                for start, end, kind, _, score in own
            )
            edits.append([each for each in made if note.form is Form.TEXT or each.new != note.text])
        return edits

    def _typed(self, note: Note, operator: str, calendar: "_Calendar | None") -> str:
        if operator == "zip3":
            return three_digit_zip(note.text)
        if note.form is Form.AGE:
            return capped_age(note.text)
        if calendar and operator == "shift" and is_stamp(note):
            return moved_stamp(note.text, calendar.days(note.patient))
        if calendar and operator == "shift":
            return calendar.shifted(note.text, note.patient) or ""
        return in_year(note) if operator == "year" or self._policy.keeps("YEAR") else ""

    def _replacement(self, value: str, kind: str, operator: str) -> str | None:
        if operator == "mask":
            return "".join(char if char in "\r\n" else "*" for char in value)
        if self.secret is None or operator != "pseudonym":
            return None
        # A cue may make one number a RECORD in one note and an ID in the next, and it must still be one pseudonym.
        family = "ID" if kind in NUMBERS else "PLACE" if kind in PLACES else kind
        digest = self.secret.number("pseudonym", key_of(value)).to_bytes(32)
        return f"[{family}_{b32encode(digest)[:12].decode().lower()}]"


def _people(notes: Document, findings: Sequence[list[Finding]]) -> Iterator[Mention]:
    for note, own in zip(notes, findings, strict=True):
        yield from (Mention(value, "") for value, kind in note.known if kind == "PERSON")
        for start, end, kind, *_ in own:
            if kind == "PERSON":
                yield Mention(note.text[start:end], note.text[max(start - _LONGEST_TITLE, 0) : start])


class _Numbering:
    """Placeholders count the distinct values of each kind in a document, in the order of their first mention."""

    def __init__(self, names: list[str]) -> None:
        self._numbers: dict[str, dict[object, int]] = defaultdict(dict)
        self._person: dict[frozenset[str], frozenset[str]] = {}
        holders: dict[str, list[frozenset[str]]] = defaultdict(list)
        # A shorter name is the same person as the one fuller name that holds it, if there is just one.
        for parts in sorted(dict.fromkeys(map(_parts, names)), key=len, reverse=True):
            rarest = min((holders[part] for part in parts), key=len, default=[])
            fuller = [each for each in rarest[:_MOST_NAMESAKES] if parts <= each]
            self._person[parts] = fuller[0] if len(fuller) == 1 else parts
            if not fuller:
                for part in parts:
                    holders[part].append(parts)

    def placeholder(self, value: str, kind: str) -> str:
        numbers = self._numbers[kind]
        identity = self._person[_parts(value)] if kind == "PERSON" else key_of(Layout(value).text)
        return f"[{kind}_{numbers.setdefault(identity, len(numbers) + 1)}]"


def _parts(name: str) -> frozenset[str]:
    parts = frozenset(part.casefold() for part in name_parts(Layout(name).text))
    return parts - words("not-names") or parts or frozenset([name])


class _Calendar:
    """One document's dates. They settle the year of one that has none, and whether 03/04 is in March or in April."""

    def __init__(self, secret: Secret | None, notes: Document, mentions: list[tuple[str, str]], policy: Policy) -> None:
        assert secret is not None
        self._secret, self._notes = secret, notes
        self._dates = {value: WrittenDays(value) for value, kind in mentions if kind == "DATE"}
        read = [each for own in self._dates.values() for each in own.dates if each]
        self._day_first = policy.day_first or {each.is_day_first for each in read} - {None} == {True}
        # The latest of the commonest, since the first is often that of a birth.
        years = Counter(each.year for each in read if each.year)
        years.update(year_of(note.text) or 0 for note in notes if is_stamp(note) and not note.text.startswith("9"))
        self._year = max(filter(None, years), key=lambda year: (years[year], year), default=_LEAP_YEAR)
        self._days: dict[str | None, int] = {}

    def days(self, patient: str | None) -> int:
        if patient not in self._days:
            whose = "\n".join(note.text for note in self._notes) if patient is None else patient.strip()
            self._days[patient] = -_LEAST_DAYS - self._secret.number("shift", whose) % (_MOST_DAYS - 2 * _LEAST_DAYS)
        return self._days[patient]

    def shifted(self, value: str, patient: str | None) -> str | None:
        return self._dates[value].moved(self.days(patient), usual_year=self._year, day_first=self._day_first)
