"""The operators: what takes the place of each finding."""

from base64 import b32encode
from collections import Counter, defaultdict
from collections.abc import Sequence

from seqloom.redact.finding import Document
from seqloom.redact.folding import fold, key_of, words
from seqloom.redact.kinds import NUMBERS, PLACES, Finding
from seqloom.redact.policy import Policy
from seqloom.redact.repeats import name_parts
from seqloom.redact.secret import Secret
from seqloom.redact.shifting import WrittenDate
from seqloom.redact.surrogates import Surrogates

_MOST_DAYS = 365
_LEAST_DAYS = 31  # so that a month alone moves too
_LEAP_YEAR = 2000
_MOST_NAMESAKES = 50


class Replacer:
    def __init__(self, policy: Policy, key: bytes | None) -> None:
        self._policy = policy
        self._secret = None if key is None else Secret(key)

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
        texts = []
        for note, own in zip(notes, findings, strict=True):
            pieces, at = [], 0
            for start, end, kind, *_ in own:
                value, operator = note.text[start:end], self._policy.operator(kind)
                made = calendar.shifted(value, note.patient) if calendar and operator == "shift" else None
                made = made or self._replacement(value, kind, operator) or numbering.placeholder(value, kind)
                pieces += [note.text[at:start], made]
                at = end
            texts.append("".join(pieces) + note.text[at:])
        return texts

    def _replacement(self, value: str, kind: str, operator: str) -> str | None:
        if operator == "mask":
            return "".join(char if char in "\r\n" else "*" for char in value)
        if self._secret is None or operator not in ("pseudonym", "surrogate"):
            return None
        if operator == "surrogate":
            return Surrogates(self._secret)(value, kind)
        # A cue may make one number a RECORD in one note and an ID in the next, and it must still be one pseudonym.
        family = "ID" if kind in NUMBERS else "PLACE" if kind in PLACES else kind
        digest = self._secret.number("pseudonym", key_of(value)).to_bytes(32)
        return f"[{family}_{b32encode(digest)[:12].decode().lower()}]"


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
        identity = self._person[_parts(value)] if kind == "PERSON" else key_of(value)
        return f"[{kind}_{numbers.setdefault(identity, len(numbers) + 1)}]"


def _parts(name: str) -> frozenset[str]:
    parts = frozenset(part.casefold() for part in name_parts(fold(name)))
    return parts - words("not-names") or parts or frozenset([name])


class _Calendar:
    """One document's dates. Those without a year take the document's usual one."""

    def __init__(self, secret: Secret | None, notes: Document, mentions: list[tuple[str, str]], policy: Policy) -> None:
        assert secret is not None
        self._secret, self._notes = secret, notes
        self._dates = {
            value: WrittenDate.read(fold(value), day_first=policy.day_first)
            for value, kind in mentions
            if kind == "DATE"
        }
        # The latest of the commonest, since the first is often that of a birth.
        years = Counter(each.year for each in self._dates.values() if each and each.year)
        self._year = max(years, key=lambda year: (years[year], year), default=_LEAP_YEAR)
        self._days: dict[str | None, int] = {}

    def shifted(self, value: str, patient: str | None) -> str | None:
        if patient not in self._days:
            whose = "\n".join(note.text for note in self._notes) if patient is None else patient.strip()
            self._days[patient] = -_LEAST_DAYS - self._secret.number("shift", whose) % (_MOST_DAYS - 2 * _LEAST_DAYS)
        written = self._dates[value]
        return written.moved(value, self._days[patient], usual_year=self._year) if written else None
