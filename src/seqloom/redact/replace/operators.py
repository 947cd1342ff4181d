"""The operators: what takes the place of each finding."""

from base64 import b32encode
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from seqloom.redact.detect.finder import Document
from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.repeats import name_parts
from seqloom.redact.folding import key_of, words
from seqloom.redact.kinds import KINDS, NUMBERS, PLACES, SURE, Finding
from seqloom.redact.policy import Policy
from seqloom.redact.replace.shifting import WrittenDays
from seqloom.redact.replace.surrogates import Mention, Surrogates
from seqloom.redact.secret import Secret

_MOST_DAYS = 365
_LEAST_DAYS = 31  # so that a month alone moves too
_LEAP_YEAR = 2000
_MOST_NAMESAKES = 50
_LONGEST_TITLE = 12


class Replacer:
    def __init__(self, policy: Policy, key: bytes | None) -> None:
        self._policy = policy
        self._secret = None if key is None else Secret(key)
        self._makes_up = any(policy.operator(kind) == "surrogate" for kind in KINDS)

    @property
    def key_check(self) -> int | None:
        """Tells one key from another."""
        return None if self._secret is None else self._secret.number("check", "")

    def __call__(self, notes: Document, findings: Sequence[list[Finding]]) -> list[str]:
        """Each note of one document, with its findings replaced."""
        mentions = [
            (note.text[each.start : each.end], each.kind)
            for note, own in zip(notes, findings, strict=True)
            for each in own
        ]
        known = (pair for note in notes for pair in note.known)
        numbering = _Numbering([value for value, kind in (*mentions, *known) if kind == "PERSON"])
        calendar = _Calendar(self._secret, notes, mentions, self._policy) if self._policy.shifts_dates else None
        surrogates = (
            Surrogates(self._secret, list(_people(notes, findings))) if self._secret and self._makes_up else None
        )
        texts = []
        for note, own in zip(notes, findings, strict=True):
            pieces, at = [], 0
            for start, end, kind, _, score in own:
                value, operator = note.text[start:end], self._policy.operator(kind)
                # If a doubtful finding was a drug or a score, no reader could tell from a name or a date in its place.
                if calendar and operator == "shift" and score >= SURE:
                    made = calendar.shifted(value, note.patient)
                elif surrogates and operator == "surrogate" and score >= SURE:
                    made = surrogates(value, kind)
                else:
                    made = self._replacement(value, kind, operator)
                pieces += [note.text[at:start], made or numbering.placeholder(value, kind)]
                at = end
            texts.append("".join(pieces) + note.text[at:])
        return texts

    def _replacement(self, value: str, kind: str, operator: str) -> str | None:
        if operator == "mask":
            return "".join(char if char in "\r\n" else "*" for char in value)
        if self._secret is None or operator != "pseudonym":
            return None
        # A cue may make one number a RECORD in one note and an ID in the next, and it must still be one pseudonym.
        family = "ID" if kind in NUMBERS else "PLACE" if kind in PLACES else kind
        digest = self._secret.number("pseudonym", key_of(value)).to_bytes(32)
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
        self._year = max(years, key=lambda year: (years[year], year), default=_LEAP_YEAR)
        self._days: dict[str | None, int] = {}

    def shifted(self, value: str, patient: str | None) -> str | None:
        if patient not in self._days:
            whose = "\n".join(note.text for note in self._notes) if patient is None else patient.strip()
            self._days[patient] = -_LEAST_DAYS - self._secret.number("shift", whose) % (_MOST_DAYS - 2 * _LEAST_DAYS)
        return self._dates[value].moved(self._days[patient], usual_year=self._year, day_first=self._day_first)
