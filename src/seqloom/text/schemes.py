"""Tags as files write them: recognising the scheme, and turning tags into spans and back."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from seqloom.text.tokens import Extent

OUTSIDE = "O"
PER_WORD = "per-word"
"""The scheme of parts of speech and the like: every word is a span, labelled by its whole tag."""

_PREFIXED = re.compile(r"([BIMELSU])[-_](.+)", re.DOTALL)
_SUFFIXED = re.compile(r"(.+)[-_]([BIMELSU])", re.DOTALL)
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_UNTYPED = "SPAN"
_Span = TypeVar("_Span", bound=tuple[int, int, str])


class StrayTagError(ValueError):
    """A tag with no prefix among tags that have one, such as a zero typed for O."""

    def __init__(self, tag: str) -> None:
        super().__init__(tag)
        self.tag = tag


def as_prefixes(tags: set[str]) -> dict[str, str]:
    """For a file that writes PER-B where others write B-PER, each tag's usual form. For any other, nothing."""
    found = {tag: _SUFFIXED.fullmatch(tag) for tag in tags - {OUTSIDE}}
    if not any(each and each[2] == "B" for each in found.values()) or all(map(_PREFIXED.fullmatch, found)):
        return {}
    turned = {tag: f"{each[2]}-{each[1]}" for tag, each in found.items() if each}
    return {OUTSIDE: OUTSIDE} | turned if len(turned) == len(found) else {}


def recognise_scheme(sentences: Sequence[Sequence[str]]) -> str:
    """Name the scheme of a file's tags: IO, IOB1, BIO, BIOES, BMES, BILOU or per-word."""
    counts = Counter(chain.from_iterable(sentences))
    outside = counts.pop(OUTSIDE, 0)
    marked = {tag for tag in counts if _PREFIXED.fullmatch(tag)}
    if not marked and "B" in counts and counts.keys() <= _ROLES.keys():
        marked = set(counts)
    plain = [tag for tag in counts if tag not in marked]
    # Among plain tags, O marks what is outside entities only if it is the commonest; else it is a part of speech.
    if len(plain) > len(marked) and outside < max(counts.values()):
        return PER_WORD
    if marked and plain:
        raise StrayTagError(min(plain, key=counts.__getitem__))

    # The majority decides, so that a few slips are reported as slips and not as another scheme.
    prefixes = Counter[str]()
    for tag in marked:
        prefixes[tag[0]] += counts[tag]
    closing = {"BILOU": prefixes["L"] + prefixes["U"], "BIOES": prefixes["E"] + prefixes["S"]}
    if 2 * sum(closing.values()) > prefixes["B"]:
        return "BMES" if prefixes["M"] > prefixes["I"] else max(closing, key=closing.__getitem__)
    if not prefixes["B"]:
        return "IO"
    return min(("BIO", "IOB1"), key=lambda name: sum(1 for tags in sentences for _ in illegal_tags(tags, name)))


def illegal_tags(tags: Sequence[str], scheme: str | None) -> Iterator[int]:
    """Where a sentence's tags break their scheme's rules."""
    if scheme in (None, "IO", PER_WORD):
        return
    closes = scheme not in ("BIO", "IOB1")
    parts = [(OUTSIDE, None), *map(split_tag, tags), (OUTSIDE, None)]
    for index, (before, (role, label), after) in enumerate(zip(parts, parts[1:], parts[2:], strict=False)):
        if role == OUTSIDE:
            continue
        follows = before[0] in "BI" and before[1] == label
        # IOB1 writes B only to part two neighbours of one type.
        begins_wrongly = role in ("B" if scheme == "IOB1" else "IE") and not follows
        goes_on = after[0] in "IE" and after[1] == label
        ends_wrongly = role in "BI" and not goes_on if closes else role in "ES"
        if begins_wrongly or ends_wrongly:
            yield index


@lru_cache(maxsize=4096)
def split_tag(tag: str) -> tuple[str, str | None]:
    """An entity tag's role (B, I, E, S or O) and its type."""
    if tag == OUTSIDE:
        return OUTSIDE, None
    if prefixed := _PREFIXED.fullmatch(tag):
        return _ROLES[prefixed[1]], prefixed[2]
    return (_ROLES[tag], _UNTYPED) if tag in _ROLES else ("I", tag)


def tags_to_runs(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each entity's first word, the word after its last, and its type.

    One rule reads every scheme, as the CoNLL scorer does: an entity goes on through I and E tags of its type,
    so an I that continues nothing begins one.
    """
    first, current = 0, None
    for index, tag in enumerate([*tags, OUTSIDE]):
        role, label = split_tag(tag)
        if current is not None and (label != current or role in "BS"):
            yield first, index, current
            current = None
        if current is None:
            first, current = index, label
        if current is not None and role in "ES":
            yield first, index + 1, current
            current = None


def touched(starts: Sequence[int], ends: Sequence[int], start: int, end: int) -> range:
    """The tokens or words, given by their sorted edges, that a stretch of characters overlaps."""
    return range(bisect_right(ends, start), bisect_left(starts, end))


def longest_first(
    starts: Sequence[int], ends: Sequence[int], spans: Iterable[_Span]
) -> Iterator[tuple[_Span, range, _Span | None]]:
    """The one rule for overlaps. Each span that touches a token, its tokens, and any longer span that took them."""
    owners: list[_Span | None] = [None] * len(starts)
    for span in sorted(spans, key=lambda span: span[0] - span[1]):
        if covered := touched(starts, ends, span[0], span[1]):
            # A longer span cannot lie within this one, so if it overlaps, it holds one of this one's ends.
            longer = owners[covered[0]] or owners[covered[-1]]
            if longer is None:
                owners[covered.start : covered.stop] = [span] * len(covered)
            yield span, covered, longer


def spans_to_tags(
    words: Sequence[Extent], spans: Iterable[tuple[int, int, str]], *, per_word: bool, outside: Any = OUTSIDE
) -> list[Any]:
    """A BIO tag, or a plain one, for each word. A word that two spans touch goes to the first."""
    starts, ends = [start for start, _ in words], [end for _, end in words]
    tags = [outside] * len(words)
    free = 0
    for start, end, label in spans:
        covered = touched(starts, ends, start, end)
        first = max(free, covered.start)
        for index in range(first, covered.stop):
            tags[index] = label if per_word else f"{'B' if index == first else 'I'}-{label}"
        free = max(free, covered.stop)
    return tags
