"""The page of `evaluate --report`: where a model fails, with the texts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from seqloom.errors import counted
from seqloom.evaluation import printing
from seqloom.evaluation.diagnosis import SPAN_MISTAKES
from seqloom.evaluation.metrics import Evaluation
from seqloom.render.blocks import Block, Fold, Section, Table, Text
from seqloom.render.page import report_page

Mistakes = Sequence[dict[str, Any]]
_MOST_GROUPS = 15
_OPEN_TEXTS, _MOST_TEXTS = 4, 50
_LONGEST_TEXT = 400


def page_of(evaluation: Evaluation, model: str) -> str:
    mistakes, sections = evaluation.mistakes or [], []
    if evaluation.against:
        blocks = [Text(printing.verdict(evaluation.against)), *_grouped(evaluation.broken or [])]
        sections.append(Section("What it broke", blocks))
    if any("kind" in each for each in mistakes):
        for kind, about in SPAN_MISTAKES.items():
            if own := [each for each in mistakes if each["kind"] == kind]:
                sections.append(Section(f"{kind.capitalize()} ({len(own):,})", [Text(about), *_grouped(own)]))
    else:
        sections.append(Section("The commonest confusions", list(_grouped(mistakes)) or [Text("It made no mistake.")]))
    answering: list[Block] = [*printing.coverage_table(evaluation), *printing.min_score_lines(evaluation)]
    sections.append(Section("Answering only when sure", [*answering, *printing.calibration_line(evaluation)]))
    sections.append(Section("By label", list(printing.label_table(evaluation))))
    about = (
        f"{evaluation.rule} It made {counted(len(mistakes), 'mistake')}. Each list has the surest first, and a sure "
        "mistake is often a wrong label. This page quotes the texts, so mind whom you send it to."
    )
    opening: list[Block] = [*printing.interval_line(evaluation), Text(about, aside=True)]
    opening += [Text(f"Warning: {warning}") for warning in evaluation.warnings]
    return report_page(f"Where {model} fails", f"It scores {printing.headline(evaluation)}.", opening, sections)


def _grouped(mistakes: Mistakes) -> Iterator[Block]:
    """By the labels that were confused, the commonest first."""
    groups = defaultdict[str, list[dict[str, Any]]](list)
    for each in mistakes:
        groups[_confusion(each)].append(each)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    for title, own in ranked[:_MOST_GROUPS]:
        yield from (Text(f"{title}: {counted(len(own), 'time')}.", is_heading=True), _table(own[:_OPEN_TEXTS]))
        if rest := own[_OPEN_TEXTS:_MOST_TEXTS]:
            yield Fold(f"{len(rest)} more", [_table(rest)])
    if rare := [each for _, own in ranked[_MOST_GROUPS:] for each in own]:
        shown = sorted(rare, key=lambda each: -(each["score"] or 0))[: 4 * _MOST_TEXTS]
        yield Fold(f"The surest {len(shown):,} of the {len(rare):,} rarer mistakes", [_table(shown, with_labels=True)])


def _confusion(mistake: dict[str, Any]) -> str:
    """Of spans, it names the last one's type."""
    expected, predicted = (
        side and (side.rpartition(" [")[2][:-1] if "start" in mistake else side)
        for side in (mistake["expected"], mistake["predicted"])
    )
    if not (expected and predicted):
        return f"{expected} is missed" if expected else f"{predicted} is given wrongly"
    return expected if expected == predicted else f"{expected} is taken for {predicted}"


def _table(mistakes: Mistakes, *, with_labels: bool = False) -> Table:
    sides = ["expected", "predicted"] * (with_labels or "start" in mistakes[0])
    rows = [
        [
            each["text"][:_LONGEST_TEXT] + "…" * (len(each["text"]) > _LONGEST_TEXT),
            *(each[side] or "(none)" for side in sides),
            "" if each["score"] is None else f"{each['score']:.2f}",
            each["place"].rpartition(":")[2].removeprefix("row "),
        ]
        for each in mistakes
    ]
    return Table(["Text", *map(str.capitalize, sides), "Score", "Row"], rows, (*range(len(sides) + 1), len(sides) + 2))
