"""The parts: seqloom with its default policy, beside Presidio, on the test documents."""

import hashlib
import json
from collections.abc import Callable
from functools import cache

from benchmarks.bench import Bench
from benchmarks.clinical import scoring
from benchmarks.clinical.planting import EVERYDAY, INDIGENOUS
from benchmarks.clinical.scoring import Spans
from benchmarks.page import Table
from benchmarks.peers import presidio
from recipes.ner.lexicon import listed_names
from recipes.ner.lists import ORIGINS
from recipes.ner.markup import Row
from seqloom import Redactor

_THRESHOLDS = (0.5, 0.3, 0.2, 0.1, 0.05)
_KINDS = {"PERSON": "Names", "FACILITY": "Hospitals", "GPE": "Towns", "DATE": "Dates"}

_unplanted, _planted, _presidio = cache(scoring.unplanted), cache(scoring.planted), cache(presidio.load)


def _ours(bench: Bench, rows: list[Row], threshold: float | None = None) -> list[Spans]:
    results = Redactor(threshold=threshold, threads=bench.threads).redact(row["text"] for row in rows)
    return [[(span.start, span.end) for span in result.spans] for result in results]


def _theirs(bench: Bench, rows: list[Row]) -> list[Spans]:
    """They take minutes, so they are kept. Findings that overlap count as one removal, as ours do."""
    texts = [row["text"] for row in rows]
    path = bench.work / f"presidio-{hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]}.json"
    if not path.exists():
        path.write_text(json.dumps([[(each.start, each.end) for each in found] for found in _presidio()(texts, 32)]))
    merged: list[Spans] = []
    for found in json.loads(path.read_text()):
        merged.append(own := [])
        for start, end in sorted(found):
            own.append((own[-1][0], max(own.pop()[1], end)) if own and start < own[-1][1] else (start, end))
    return merged


_TOOLS = {"seqloom": _ours, "Presidio": _theirs}


def _rate(rows: list[Row], found: list[Spans]) -> str:
    count = sum(len(scoring.needless(row, own)) for row, own in zip(rows, found, strict=True))
    return f"{1000 * count / scoring.size(rows):.2f}"


def _verdicts(rows: list[Row], found: list[Spans], wanted: Callable[[Row], bool]) -> list[list[bool]]:
    """For each document, whether each wanted span went."""
    return [
        [
            went
            for span, went in scoring.judged(row, own)
            if wanted(span | {"text": row["text"][span["start"] : span["end"]]})
        ]
        for row, own in zip(rows, found, strict=True)
    ]


def _recall(verdicts: list[list[bool]]) -> str:
    return f"{sum(map(sum, verdicts)) / sum(map(len, verdicts)):.1%}"


def _leaking(verdicts: list[list[bool]]) -> str:
    return f"{sum(not all(own) for own in verdicts) / sum(map(bool, verdicts)):.1%}"


def _of_kind(kind: str) -> Callable[[Row], bool]:
    return lambda span: "group" in span and span["label"] == kind


def needless(bench: Bench) -> Table:
    table = [
        [
            "Texts",
            "Size",
            "Needless removals a 1,000",
            "Presidio's",
            "Its own identifiers removed",
            "Presidio's",
            "Notes leaking",
        ]
    ]
    for name, rows in _unplanted(bench.corpora, "test").items():
        found = [tool(bench, rows) for tool in _TOOLS.values()]
        verdicts = [_verdicts(rows, own, lambda span: span["label"] != "ORG") for own in found]
        size = f"{scoring.size(rows):,} {'characters' if scoring.is_chinese(rows) else 'words'}"
        removed = [f"{sum(map(sum, own))} of {sum(map(len, own))}" for own in verdicts]
        leaking = f"{sum(not all(own) for own in verdicts[0])} of {sum(map(bool, verdicts[0]))}"
        table.append([name, size, *(_rate(rows, own) for own in found), *removed, leaking])
    return table


def planted(bench: Bench) -> Table:
    table = [["Texts", "Tool", "Planted", *_KINDS.values(), "Notes leaking"]]
    for name, rows in _planted(bench.corpora, "test").items():
        for tool, find in _TOOLS.items():
            found = find(bench, rows)
            every = _verdicts(rows, found, lambda span: "group" in span)
            by_kind = (_recall(_verdicts(rows, found, _of_kind(kind))) for kind in _KINDS)
            table.append([name, tool, f"{sum(map(len, every)):,}", *by_kind, _leaking(every)])
    return table


def origins(bench: Bench) -> Table:
    sets, listed = _planted(bench.corpora, "test"), {name for own in listed_names(bench.corpora) for name in own}

    def of_group(group: str) -> Callable[[Row], bool]:
        return lambda span: span.get("group") == group

    def is_unlisted(span: Row) -> bool:
        return span.get("group") in ORIGINS and listed.isdisjoint(span["text"].lower().split())

    english = {group: of_group(group) for group in (*ORIGINS, EVERYDAY)} | {"not in the model's lexicon": is_unlisted}
    groups = {
        "English": english,
        "mainland": {group: of_group(group) for group in ("Han", EVERYDAY)},
        "Taiwan": {group: of_group(group) for group in ("Han", INDIGENOUS, EVERYDAY)},
    }
    table = [["Texts", "Names", "Planted", "As written", "In capitals", "In lower case", "Presidio, as written"]]
    for name, own in groups.items():
        cases = [sets.get(name + case) for case in ("", " in capitals", " in lower case")]
        runs = [*((rows, rows and _ours(bench, rows)) for rows in cases), (sets[name], _theirs(bench, sets[name]))]
        for group, wanted in own.items():
            verdicts = [rows and _verdicts(rows, found, wanted) for rows, found in runs]
            table.append(
                [name, group, str(sum(map(len, verdicts[0]))), *(_recall(each) if each else "" for each in verdicts)]
            )
    return table


def thresholds(bench: Bench) -> Table:
    clean, with_names = _unplanted(bench.corpora, "test"), _planted(bench.corpora, "test")
    needless_in = ("notes", "case reports", "shorthand (model-written)", "mainland case records", "Taiwanese exams")
    names_in = ("English", "English in capitals", "English in lower case", "mainland", "Taiwan")
    table = [["Threshold", *(f"Needless: {name}" for name in needless_in), *(f"Names: {name}" for name in names_in)]]
    for threshold in _THRESHOLDS:
        rates = (_rate(clean[name], _ours(bench, clean[name], threshold)) for name in needless_in)
        found = ((with_names[name], _ours(bench, with_names[name], threshold)) for name in names_in)
        table.append([str(threshold), *rates, *(_recall(_verdicts(*each, _of_kind("PERSON"))) for each in found)])
    return table
