"""All the ways to find an identifier, brought together for each document."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqloom.data.records.draft import SCANNED, Form
from seqloom.data.records.known import CLINICAL_CODE
from seqloom.errors import InputError
from seqloom.redact.detect.layout import Layout
from seqloom.redact.detect.overlaps import kind_of_region, resolve_overlaps
from seqloom.redact.detect.patterns import find_by_form
from seqloom.redact.detect.patterns.ages import old_ages_of
from seqloom.redact.detect.patterns.values import clinical_values
from seqloom.redact.detect.phrases import LONGEST_VALUE, Phrases
from seqloom.redact.detect.rejoining import across_wraps, under_headings
from seqloom.redact.detect.repeats import REPEATED, Repeats
from seqloom.redact.detect.tagger import Detected, TaggerDetector
from seqloom.redact.folding import HAN, fold, key_of
from seqloom.redact.kinds import FORM, GIVEN, NUMBERS, PATTERN, PLACES, REPEAT, SURE, Finding
from seqloom.redact.policy import Policy
from seqloom.runtime.engines.base import Engine

_DIGIT = re.compile(r"\d")
_MAY_HOLD_A_PATTERN = re.compile(r"\d\D{0,2}\d\D{0,2}\d\D{0,2}\d|@|\b(?:Dr|Mrs?|Ms)\b")
_IN_TERMS = ("PERSON", "DATE", "EMAIL", "PHONE", "NATIONAL_ID", "RECORD", "HEALTH_PLAN", "ACCOUNT")
_CODE_LIKE = (*NUMBERS, "ADDRESS")
_WHOLE_NAME = re.compile(rf"\w\w[.,]? \w|[{HAN}]{{2}}")


@dataclass(slots=True, repr=False)
class Note:
    text: str
    known: Sequence[tuple[str, str]] = field(default_factory=list)
    """Values that are sure to be identifiers, each with its kind."""
    patient: str | None = None
    form: Form = Form.TEXT
    kind: str = ""
    operator: str = ""
    """These two are for a form that is an identifier as a whole. The operator is a column's own, if it has one."""
    decided: list[Finding] | None = None
    """What a reviewer said goes, in place of what is found."""


Document = Sequence[Note]


class Finder:
    def __init__(self, policy: Policy, models: Sequence[Engine[Any]]) -> None:
        self._policy = policy
        self._taggers = [TaggerDetector(model, policy) for model in models]
        self._allowed, self._denied = Phrases[None](), Phrases[str]()
        for value in policy.allow:
            self._allowed.add(Layout(value).text, None)
        for kind, values in policy.deny.items():
            for number, value in enumerate(values, 1):
                if not 2 <= len(key_of(value)) <= LONGEST_VALUE:
                    raise InputError(
                        f"deny list for {kind}, entry {number}: an entry needs 2 to {LONGEST_VALUE} letters or digits, "
                        "or it would never be found. Mend it, or make it a pattern."
                    )
                self._denied.add(Layout(value).text, kind)

    def __call__(self, documents: Sequence[Document], threshold: float) -> list[list[list[Finding]]]:
        """For each note of each document, the spans to replace."""
        layouts = [[Layout(note.text) if note.form in SCANNED else None for note in notes] for notes in documents]
        texts = [
            (layout, str(at))
            for at, (notes, own) in enumerate(zip(documents, layouts, strict=True))
            for note, layout in zip(notes, own, strict=True)
            if layout and note.form is Form.TEXT
        ]
        free, owners = [layout for layout, _ in texts], [owner for _, owner in texts]
        tagged = zip(free, *(tagger(free, owners, threshold) for tagger in self._taggers), strict=True)
        return [
            self._in_document(notes, own, [next(tagged)[1:] if note.form is Form.TEXT else () for note in notes])
            for notes, own in zip(documents, layouts, strict=True)
        ]

    def _in_document(
        self, notes: Document, layouts: list[Layout | None], tagged: list[tuple[Any, ...]]
    ) -> list[list[Finding]]:
        repeats, firsts = Repeats(), list[list[Finding]]()
        known = [pair for note in notes for pair in note.known] if any(layouts) else []
        codes = [fold(value) for value, kind in known if kind == CLINICAL_CODE]
        for value, kind in known:
            if kind != CLINICAL_CODE:
                repeats.add(Layout(value).text, kind, GIVEN)
        for note, layout, by_tagger in zip(notes, layouts, tagged, strict=True):
            if layout is None:
                firsts.append(self._as_a_whole(note))
                continue
            if note.decided is None:
                firsts.append(_not_codes(layout.text, self._in_note(note.form, layout, by_tagger), codes))
            else:
                firsts.append([each.at(layout.as_tidied(each.start, each.end)) for each in note.decided])
            for start, end, kind, _, score in firsts[-1]:
                if kind in REPEATED and score >= SURE and not self._policy.keeps(kind):
                    repeats.add(layout.text[start:end], kind, REPEAT, score)
        resolved = []
        for note, layout, by_tagger, found in zip(notes, layouts, tagged, firsts, strict=True):
            if layout is None or note.decided is not None:
                resolved.append(found if note.decided is None else note.decided)
                continue
            hints = set().union(*(own.hints for own in by_tagger)) if by_tagger or note.form is not Form.TEXT else None
            repeated = repeats.find_whole(layout.text) if note.form is Form.TERM else repeats.find(layout.text, hints)
            found += self._not_allowed(layout.text, list(repeated))
            found += self._not_allowed(layout.text, old_ages_of(layout.text, found))
            spans = resolve_overlaps(layout.text, found, self._policy) if found else []
            resolved.append([each.at(layout.as_written(each.start, each.end)) for each in spans])
        return resolved

    def _as_a_whole(self, note: Note) -> list[Finding]:
        kind = kind_of_region(note.text) if note.kind in ("STATE", "COUNTRY") else note.kind
        stays = (note.operator or self._policy.operator(kind)) == "keep" or not note.text.strip()
        return [] if stays else [Finding(0, len(note.text), kind, GIVEN)]

    def _in_note(self, form: Form, layout: Layout, by_tagger: Sequence[Detected]) -> list[Finding]:
        text, found = layout.text, []
        if form is Form.TEXT:
            by_form = find_by_form(text)
            found = [*by_form, *across_wraps(layout, by_form), *under_headings(layout)]
            found += (part for own in by_tagger for each in own.findings for part in _one_to_a_line(layout, each))
        elif form is Form.TERM and _MAY_HOLD_A_PATTERN.search(text):
            sure = (each for each in find_by_form(text) if each.score >= SURE and each.kind in _IN_TERMS)
            found = [each for each in sure if each.source == PATTERN or each.kind in ("EMAIL", "NATIONAL_ID")]
        found = self._not_allowed(text, _not_clinical(text, found)) + list(self._given(layout))
        return [each for each in found if each.start < each.end]

    def _given(self, layout: Layout) -> Iterator[Finding]:
        yield from (Finding(start, end, kind, GIVEN) for start, end, kind in self._denied.find(layout.text))
        for kind, patterns in self._policy.patterns.items():
            # A user's pattern may count on the layout. RE2 reads UTF-8, which has no lone surrogates.
            written, tidied = (text.encode(errors="replace").decode() for text in (fold(layout.written), layout.text))
            for pattern in patterns:
                value = pattern.groupindex.get("value", 0)
                spans = [layout.as_tidied(*found.span(value)) for found in pattern.finditer(written) if found[value]]
                spans += (found.span(value) for found in (pattern.finditer(tidied) if tidied != written else ()))
                yield from (Finding(start, end, kind, GIVEN) for start, end in spans)

    def _not_allowed(self, text: str, findings: list[Finding]) -> list[Finding]:
        """The allow list frees what lies wholly inside one of its entries, unless the user said that it must go."""
        reach: dict[int, int] = {}
        for start, end, _ in self._allowed.find(text) if findings else ():
            reach.update({at: max(end, reach.get(at, 0)) for at in range(start, end)})
        return [each for each in findings if each.source == GIVEN or reach.get(each.start, 0) < each.end]


def _one_to_a_line(layout: Layout, finding: Finding) -> Iterator[Finding]:
    """Whole names on lines of their own are a list of people, which a tagger may read as one."""
    start, end, line_ends = finding.start, finding.end, layout.line_ends if finding.kind == "PERSON" else []
    for line_end in line_ends[bisect_right(line_ends, start) : bisect_left(line_ends, end)]:
        if all(_WHOLE_NAME.search(layout.text, *side) for side in ((start, line_end), (line_end, end))):
            yield finding.at((start, line_end))
            start = line_end + layout.text.startswith(" ", line_end)
    yield finding.at((start, end))


def _not_codes(text: str, findings: list[Finding], codes: list[str]) -> list[Finding]:
    def is_a_code(start: int, end: int) -> bool:
        value = text[start:end]
        return any(value in code and code in text[max(end - len(code), 0) : start + len(code)] for code in codes)

    return [
        each
        for each in findings
        if not (codes and each.source != GIVEN and each.kind in _CODE_LIKE and is_a_code(*each[:2]))
    ]


def _not_clinical(text: str, findings: list[Finding]) -> list[Finding]:
    """What only a tagger or its form suggests may be a clinical value. What a label announces is not."""
    unsure = {each for each in findings if each.source <= FORM and _DIGIT.search(text, *each[:2])}
    inside = {at for start, end in (clinical_values(text) if unsure else ()) for at in range(start, end)}
    if not inside:
        return findings

    def is_clinical(each: Finding) -> bool:
        telling = str.isalnum if each.kind == "PERSON" or each.kind in PLACES else str.isdigit
        return all(at in inside for at in range(each.start, each.end) if telling(text[at]))

    return [each for each in findings if each not in unsure or not is_clinical(each)]
