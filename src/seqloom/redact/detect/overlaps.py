"""From findings that overlap and disagree to the spans that a policy replaces."""

import re
from collections.abc import Iterable

from seqloom.redact.detect.patterns.addresses import TAIL
from seqloom.redact.detect.patterns.ages import is_old
from seqloom.redact.detect.patterns.date_edges import in_full, without_year
from seqloom.redact.folding import key_of, keys, words
from seqloom.redact.kinds import MODEL, Finding
from seqloom.redact.policy import Policy

_PARTS_OF_ADDRESSES = ("ADDRESS", "GPE", "STATE", "COUNTRY")
_MOST_PARTS = 8
_GAP = re.compile(r"(?:\.?,)?[ \t]{0,4}(?:\r?\n[ \t]{0,8})?,? ?")
_REGION = re.compile(r"[A-Za-z]{2,21}(?: [A-Za-z]{2,21}){0,4}")
_STATE_AFTER = re.compile(r"(?i), ((?:(?:new|north|south|west|rhode) )?[a-z]{2,14})\b(?!,| (?:and|or) (?-i:[A-Z]))")


def refined(kind: str, text: str, start: int, end: int) -> str:
    """A tagger does not tell a state from a city, a year from a date, or one age from another. A policy does."""
    if kind == "GPE":
        value = text[start:end]
        if value.upper() in words("state-codes") and text[max(start - 2, 0) : start] == ", ":
            return "STATE"
        if (state := _STATE_AFTER.match(text, end)) and _is_a_state(state[1]):  # Lebanon, PA is a town
            return kind
        key = key_of(value.lower().removeprefix("the "))
        return "STATE" if key in keys("states") else "COUNTRY" if key in keys("countries") else kind
    if kind == "DATE" and len(set(without_year(text, start, end))) == 1:
        return "YEAR"
    return "OLD_AGE" if kind == "AGE" and is_old(text[start:end]) else kind


def kind_of_region(value: str) -> str:
    """Of what a record calls a state or a country, which may be a town in the wrong field."""
    is_a_code = re.fullmatch(r"[A-Z]{2,3}|[A-Z]{2}-[A-Z]{2}", value := value.strip())
    return "STATE" if is_a_code or _is_a_state(value) else refined("GPE", value, 0, len(value))


def _is_a_state(name: str) -> bool:
    return key_of(name) in keys("states") or (
        (name.upper() in words("state-codes") and name.lower() not in words("function-words"))
        or name in ("IN", "OR", "ME")
    )


def resolve_overlaps(text: str, findings: list[Finding], policy: Policy) -> list[Finding]:
    """In order, and with no overlap. What the policy keeps never shields a finding that it does not."""
    places = [each for each in findings if each.kind in _PARTS_OF_ADDRESSES]
    removed = [each for each in findings if not policy.keeps(each.kind)]
    if policy.shifts_dates:
        removed = [each.at(in_full(text, each.start, each.end)) if each.kind == "DATE" else each for each in removed]
    if any(each.kind == "ADDRESS" for each in places):
        after = {each.start: each.end for each in sorted(places)}
        before = {each.end: each.start for each in sorted(places, reverse=True)}
        removed = [_whole_address(text, each, before, after) if each.kind == "ADDRESS" else each for each in removed]
    return [as_replaced(text, each, policy) for each in merged(removed)]


def as_replaced(text: str, finding: Finding, policy: Policy) -> Finding:
    """A date leaves its year behind, if years stay and it is not shifted whole."""
    if finding.kind != "DATE" or policy.shifts_dates or not policy.keeps("YEAR"):
        return finding
    start, end = without_year(text, finding.start, finding.end)
    return finding._replace(start=start, end=end) if start < end else finding


def _whole_address(text: str, address: Finding, before: dict[int, int], after: dict[int, int]) -> Finding:
    start, end = address.start, address.end
    for _ in range(_MOST_PARTS):
        if (further := _next_part(text, end, after)) == end:
            break
        end = further
    for _ in range(_MOST_PARTS):  # Chinese puts the larger places first
        start = before.get(start, start)
    return address._replace(start=start, end=end)


def _next_part(text: str, end: int, after: dict[int, int]) -> int:
    if tail := TAIL.match(text, end):
        return tail.end()
    beyond = _GAP.match(text, end).end()  # type: ignore[union-attr]
    if beyond in after:
        return after[beyond]
    region = _REGION.match(text, beyond)
    name = region[0] if region else ""
    while (
        name
        and (name.lower() == "us" or (key_of(name) not in keys("countries") and key_of(name) not in keys("states")))
        and name != "US"
    ):
        name = name.rpartition(" ")[0]
    return beyond + len(name) if name else end


def merged(findings: Iterable[Finding]) -> list[Finding]:
    groups: list[list[Finding]] = []
    ends: list[int] = []
    for finding in sorted(findings):
        if ends and finding.start < ends[-1]:
            groups[-1].append(finding)
            ends[-1] = max(ends[-1], finding.end)
        else:
            groups.append([finding])
            ends.append(finding.end)
    return [_union(group, end) if len(group) > 1 else group[0] for group, end in zip(groups, ends, strict=True)]


def _union(group: list[Finding], end: int) -> Finding:
    # A date may leave its year, so nothing that is surely another kind may pass for one.
    is_other = any(each.kind != "DATE" and each.source != MODEL for each in group)
    eligible = [each for each in group if not (is_other and each.kind == "DATE")]
    leader = max(eligible, key=lambda each: (each.end - each.start, each.source, each.kind != "ID"))
    return leader._replace(start=group[0].start, end=end, score=max(each.score for each in group))
