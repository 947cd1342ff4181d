"""What `check --folds` adds: scores that can be trusted, whether more labels would help, and which are wrong."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqloom.data.corpus import Corpus, corpus_of
from seqloom.data.correcting import label_cell, write_for_correction
from seqloom.errors import counted, worded
from seqloom.evaluation import paired
from seqloom.evaluation.against import change, tally_of
from seqloom.evaluation.diagnosis import diagnose
from seqloom.evaluation.metrics import MAIN_METRICS, Evaluation
from seqloom.evaluation.printing import METRIC_NAMES, headline, interval_line
from seqloom.evaluation.suspects import Suspect, suspects
from seqloom.render.blocks import Block, Line, Table

_WIDENING = 1.2
"""The folds share their training data, so their mistakes are not independent, and a plain interval is too narrow
(Bates, Hastie and Tibshirani, 2023)."""
_WORTHWHILE = 0.01
_LONGEST_QUOTE = 70


def folds_report(
    task: str, corpus: Corpus, given: Mapping[str, Any], folds: int, out: Path | None, *, threads: int, quiet: bool
) -> dict[str, Any]:
    """`given` are the settings to train with. `out` gets every row, the suspects first."""
    import torch  # which a plain `check` does without

    from seqloom.training.fitting import is_by_character
    from seqloom.training.folds import SHARES, cross_validate
    from seqloom.training.progress import Reporter
    from seqloom.training.run import torch_scope
    from seqloom.training.settings import Settings

    examples, settings = corpus.examples, Settings.for_task(task, given, by_character=is_by_character(corpus))
    alone = corpus_of(corpus.name, examples, per_word=corpus.per_word)  # training would add its findings again
    with torch_scope(threads, settings.seed, torch.device("cpu")):
        kind, predictions, opinions, rows, curve = cross_validate(task, alone, settings, folds, Reporter(quiet=quiet))
    tallies = [tally_of([examples[at] for at in rows], own, kind) for own in curve]
    doubling, found = change(tallies[-1], tallies[-2]), suspects(examples, opinions)
    scores = _widened(
        diagnose(examples, predictions, kind), max(doubling["change"], 0) * math.log2(folds / (folds - 1))
    )
    if out:
        _write(corpus, found, out)
    sizes = [round(share * len(examples) * (folds - 1) / folds) for share in SHARES]
    return {
        "folds": folds,
        "metric": MAIN_METRICS[kind],
        "scores": scores.to_dict(),
        "curve": [{"texts": size, "score": paired.score(own)} for size, own in zip(sizes, tallies, strict=True)],
        "doubling": {name: doubling[name] for name in ("change", "interval")},
        "suspects": [each.to_dict(examples[each.row], kind) for each in found],
    }


def _widened(scores: Evaluation, gain: float) -> Evaluation:
    """A model that learns from every fold may `gain` on these, each of which lacked one."""
    ends = {
        name: [max(score - _WIDENING * (score - low), 0), min(score + _WIDENING * (high - score) + gain, 1)]
        for name, (low, high) in (scores.intervals or {}).items()
        for score in [getattr(scores, name)]
    }
    return replace(scores, intervals=ends)


def _write(corpus: Corpus, found: Sequence[Suspect], path: Path) -> None:
    examples, worst = corpus.examples, {each.row: each for each in reversed(found)}
    order = list(dict.fromkeys([*(each.row for each in found), *range(len(examples))]))
    if any(each.document for each in examples) and examples[0].spans is not None:
        order.sort()  # a tagger reads a document's texts together
    notes = []
    for row in order:
        example, own = examples[row], worst.get(row)
        note: dict[str, Any] = {"suggested": None, "suspicion": own and round(own.score, 4)}
        if example.spans is not None:
            note |= {"doubted": own and " > ".join(own.described(example))}
        if own and example.spans is not None:
            note["suggested"] = label_cell(
                replace(example, spans=tuple(sorted({*example.spans} - {*own.given} | {*own.suggested})))
            )
        elif own:
            note["suggested"] = label_cell(replace(example, labels=tuple(own.suggested)))
        notes.append(note | {"place": example.place})
    write_for_correction([examples[row] for row in order], notes, path, corpus.findings, per_word=corpus.per_word)


def folds_blocks(report: dict[str, Any], cases: int) -> Iterator[Block]:
    scores, name, found = Evaluation.from_dict(report["scores"]), METRIC_NAMES[report["metric"]], report["suspects"]
    if shown := found[:cases]:
        rows = [
            [each["place"].rpartition("/")[2], _quoted(each), _named(each["given"]), _named(each["suggested"])]
            for each in shown
        ]
        yield Table(["likeliest wrong", "text", "given", "suggested"], rows, (0, 1, 2, 3))
    listing = " --out lists them all, to correct." * (len(found) > cases)
    yield from (Line(worded(f"The models disagree with {counted(len(found), 'label')}.{listing}")), Line())
    yield Table(
        ["texts learned", name], [[f"{each['texts']:,}", f"{100 * each['score']:.1f}"] for each in report["curve"]], ()
    )
    yield Line(_advice(report["doubling"], name))
    yield from (Line(f"In {report['folds']} folds: {headline(scores)}."), *interval_line(scores))


def _advice(doubling: dict[str, Any], name: str) -> str:
    low, high = doubling["interval"]
    if low > 0 and doubling["change"] >= _WORTHWHILE:
        verdict = "More labels would help."
    elif high < 2 * _WORTHWHILE:
        verdict = "More labels would help little, so correct these or try a larger model."
    else:
        verdict = "These are too few texts to be sure whether more would help."
    gain = f"{100 * doubling['change']:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"
    return f"The last doubling changed the {name} by {gain}. {verdict}"


def _named(answer: Any) -> str:
    if isinstance(answer, str):
        return answer
    return (
        ", ".join(each if isinstance(each, str) else f"{each['text']} [{each['label']}]" for each in answer) or "(none)"
    )


def _quoted(suspect: dict[str, Any]) -> str:
    spans = [each for side in ("given", "suggested") for each in suspect[side] if isinstance(each, dict)]
    start = max(min((each["start"] for each in spans), default=0) - _LONGEST_QUOTE // 2, 0)
    return (
        "..." * bool(start)
        + suspect["text"][start : start + _LONGEST_QUOTE]
        + "..." * (len(suspect["text"]) > start + _LONGEST_QUOTE)
    )
