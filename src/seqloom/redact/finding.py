"""All the ways to find an identifier, brought together for each document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.data.example import Example
from seqloom.errors import InputError
from seqloom.redact.folding import fold, key_of
from seqloom.redact.kinds import GIVEN, REPEAT, Finding
from seqloom.redact.patterns import find_by_form
from seqloom.redact.phrases import LONGEST_VALUE, Phrases
from seqloom.redact.policy import Policy
from seqloom.redact.repeats import REPEATED, Repeats
from seqloom.redact.settling import settle
from seqloom.redact.tagging import Suspicion
from seqloom.runtime.model import Model


@dataclass(slots=True, repr=False)
class Note:
    text: str
    known: Sequence[tuple[str, str]] = field(default_factory=list)
    """Values that are sure to be identifiers, each with its kind."""
    patient: str | None = None


Document = Sequence[Note]


class Finder:
    def __init__(self, policy: Policy, models: Sequence[Model[Any]]) -> None:
        self._policy = policy
        self._taggers = [Suspicion(model, policy) for model in models]
        self._allowed, self._denied = Phrases[None](), Phrases[str]()
        for value in policy.allow:
            self._allowed.add(value, None)
        for kind, values in policy.deny.items():
            for number, value in enumerate(values, 1):
                if not 2 <= len(key_of(value)) <= LONGEST_VALUE:
                    raise InputError(
                        f"deny list for {kind}, entry {number}: an entry needs 2 to {LONGEST_VALUE} letters or digits, "
                        "or it would never be found. Mend it, or make it a pattern."
                    )
                self._denied.add(value, kind)

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[list[Finding]]]:
        """For each note of each document, the spans to replace."""
        examples = [Example(note.text, document=str(at)) for at, notes in enumerate(documents) for note in notes]
        folded = [fold(example.text) for example in examples]
        suspected = [tagger(examples, folded, threshold) for tagger in self._taggers]
        each_note = zip(folded, *suspected, strict=True)
        return [self._in_document(notes, [next(each_note) for _ in notes]) for notes in documents]

    def _in_document(self, notes: Document, suspected: list[tuple[Any, ...]]) -> list[list[Finding]]:
        repeats, firsts = Repeats(), []
        for note in notes:
            for value, kind in note.known:
                repeats.add(fold(value), kind, GIVEN)
        for text, *by_tagger in suspected:
            found = self._not_allowed(text, [*(each for own in by_tagger for each in own), *find_by_form(text)])
            found += self._given(text)
            firsts.append(found)
            for start, end, kind, _, score in found:
                if kind in REPEATED and not self._policy.keeps(kind):
                    repeats.add(text[start:end], kind, REPEAT, score)
        return [
            settle(text, found + self._not_allowed(text, list(repeats.find(text))), self._policy)
            for (text, *_), found in zip(suspected, firsts, strict=True)
        ]

    def _given(self, text: str) -> Iterator[Finding]:
        yield from (Finding(start, end, kind, GIVEN) for start, end, kind in self._denied.find(text))
        for kind, patterns in self._policy.patterns.items():
            # RE2 reads UTF-8, which has no lone surrogates.
            readable = text.encode(errors="replace").decode()
            for pattern in patterns:
                spans = (found.span(pattern.groupindex.get("value", 0)) for found in pattern.finditer(readable))
                yield from (Finding(start, end, kind, GIVEN) for start, end in spans if start < end)

    def _not_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        """The allow list frees what lies wholly inside one of its entries, unless the user said that it must go."""
        reach: dict[int, int] = {}
        for start, end, _ in self._allowed.find(text) if findings else ():
            reach.update({at: max(end, reach.get(at, 0)) for at in range(start, end)})
        return [each for each in findings if each.source == GIVEN or reach.get(each.start, 0) < each.end]
