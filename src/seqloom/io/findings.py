"""What is odd in data that could still be read. Readers and checks add findings; nothing is mended unsaid."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seqloom.errors import CONFIDENTIAL, WITHHELD, worded

MOST_CASES = 10_000
"""Of one kind. Further ones are only counted."""
_LONGEST_QUOTE = 80


class Kind(NamedTuple):
    title: str
    advice: str
    harmless: bool = False
    """`check` lists these, and the other commands do not."""
    about_labels: bool = False
    """Each case's text is a label's name, so even a brief warning can show it."""


KINDS = {
    "blank_label": Kind("Rows left out for a blank label", "Fill them in to learn from them."),
    "not_accepted": Kind("Rows left out because they were rejected or ignored", "Correct and accept them to use them."),
    "not_annotated": Kind("Texts left out because nobody has annotated them", "Annotate them to learn from them."),
    "annotators_disagree": Kind(
        "Tasks whose annotations disagree", "The one marked as ground truth is read, or else the latest."
    ),
    "untyped_span": Kind("Spans left out for having no label", "Give each a label, or delete it."),
    "utf16_offsets": Kind(
        "Rows whose offsets are read as doccano counts, with an emoji or a rare Chinese character as two",
        "Check the span shown. If your offsets count each as one, name their key 'spans'.",
    ),
    "text_as_word": Kind(
        "Words that are a whole Chinese sentence",
        "The spans' edges are lost, as in Label Studio's CoNLL export. Export the project as JSON.",
    ),
    "comma_in_label": Kind(
        "fastText labels that run into their text after a comma",
        "Each is read up to the comma. If it parts two labels, add --label-separator.",
    ),
    "fragments": Kind("Spans in several fragments", "Each fragment is read as a span of its own."),
    "ignored_file": Kind("Files left out for being in no class's folder", "Move them into one to learn from them."),
    "plain_quotes": Kind(
        "TSV lines whose opening quote does not enclose its cell",
        "Each is read as one row, quotes and all. If cells hold both tabs and line breaks, save the table as CSV.",
    ),
    "illegal_tags": Kind(
        "Illegal tag sequences", "They are read as the CoNLL scorer does: a tag that continues nothing begins a span."
    ),
    "outside_as_type": Kind(
        "Entities of the type O", "A tag such as B-O is usually a slip for O. To read it so, add --relabel O=."
    ),
    "overlap": Kind("Spans that overlap a longer one", "A tagger learns only the longer. Remove one of the two."),
    "token_edges": Kind(
        "Spans that cut a word or number", "They are learned with the whole of it. Check that offsets count from 0."
    ),
    "empty_text": Kind("Empty texts", "They teach nothing. Check the text's column, or remove them."),
    "conflict": Kind("Repeated texts with conflicting labels", "A model cannot get both right. Choose one answer."),
    "label_case": Kind(
        "Labels that differ only in case, width or a final stop",
        "They are learned as different labels. To join them, add --relabel OLD=NEW.",
        about_labels=True,
    ),
    "joined_labels": Kind(
        "Labels that look like several",
        "Each is learned as one label. To part them, add --label-separator and the character between them.",
        about_labels=True,
    ),
    "lone_label": Kind(
        "Labels with only one example",
        "Check for a slip of the keyboard, or a header that was read as a row.",
        about_labels=True,
    ),
    "absent_label": Kind(
        "Labels that are not in the training data",
        "They count as errors. Add training examples, or rename them with --relabel.",
        about_labels=True,
    ),
    "shared_text": Kind("Dev texts that are in the training data too", "They flatter the dev score. Remove them."),
    "odd_characters": Kind(
        "Texts with control or broken characters", "They are read as they are. Check the export and its --encoding."
    ),
    "little_coverage": Kind("Vectors that cover little", "Check that they are for this language and script."),
    "lost": Kind("Parts that this format cannot hold, and that were left out", "JSON Lines holds them all."),
    "duplicate": Kind("Repeated texts with the same labels", "Copies stay on one side of a held-out split.", True),
    "sorted": Kind("Files sorted by label", "Training shuffles, and holds out a fair share of each label.", True),
    "html": Kind("Texts with HTML entities", "They are read as they are, as in prediction.", True),
    "long_token": Kind("Texts with a very long run of letters or digits", "It is read as several tokens.", True),
    "blank_word": Kind("Words that are empty or a space", "They keep their tag's place, and teach nothing.", True),
    "padded_span": Kind("Spans that begin or end with white space", "They are read without it.", True),
    "repeated_header": Kind("Rows that repeat the header", "They are left out.", True),
    "unused_annotations": Kind("Annotations of other kinds, such as relations", "They are not read.", True),
}


class Case(NamedTuple):
    place: str
    text: str


@dataclass
class Finding:
    kind: str
    count: int = 0
    cases: list[Case] = field(default_factory=list)

    @property
    def about(self) -> Kind:
        return KINDS[self.kind]

    def brief(self) -> str:
        """One line, which quotes none of the texts."""
        where = f"{self.count:,}, {'the first ' * (self.count > 1)}at {self.cases[0].place}"
        if self.about.about_labels:
            where += f" ({', '.join(case.text for case in self.cases[:5])}{', ...' * (self.count > 5)})"
        return f"{self.about.title}: {where}. {worded(self.about.advice)}"

    def to_dict(self) -> dict[str, Any]:
        title, advice, harmless, _ = self.about
        described = {"kind": self.kind, "title": title, "advice": advice, "harmless": harmless}
        return described | {"count": self.count, "cases": [case._asdict() for case in self.cases]}


class Findings:
    def __init__(self) -> None:
        self._by_kind: dict[str, Finding] = {}

    def add(self, kind: str, place: str, text: str = "") -> None:
        finding = self._by_kind.get(kind) or self._by_kind.setdefault(kind, Finding(kind))
        finding.count += 1
        if finding.count <= MOST_CASES:
            finding.cases.append(Case(place, text))

    def __iter__(self) -> Iterator[Finding]:
        return (self._by_kind[kind] for kind in KINDS if kind in self._by_kind)

    def warnings(self) -> list[str]:
        return [finding.brief() for finding in self if not finding.about.harmless]


def quote(text: str) -> str:
    """A user's text, short enough for a message."""
    return WITHHELD if CONFIDENTIAL.get() else quote_name(text)


def quote_name(name: str) -> str:
    """That of a column, a sheet or a label, which is no secret."""
    return f"'{name}'" if len(name) <= _LONGEST_QUOTE else f"'{name[:_LONGEST_QUOTE]}...'"
