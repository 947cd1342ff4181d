"""What `check` reports: what was read, how much of it there is, and what is wrong with it."""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from seqloom.data.checks import ProseChecks, check_training_data
from seqloom.data.corpus import Corpus, count_labels, labels_of, reading_summary
from seqloom.data.example import Example, read_tokens
from seqloom.data.loading import load_corpus
from seqloom.data.sources import Source, open_source
from seqloom.errors import InputError, check_task, counted, worded
from seqloom.evaluation.metrics import Evaluation
from seqloom.io.files import no_text
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading
from seqloom.render.blocks import Block, Line, Table
from seqloom.render.results import Readable
from seqloom.reports.folds import folds_blocks

_MOST_UNKNOWN_WORDS = 20
_MOST_LABELS = 40


class Checked(Readable):
    """What `check` found."""

    def __init__(self, report: dict[str, Any], cases: int) -> None:
        self._report, self._cases = report, cases

    @property
    def problems(self) -> list[dict[str, Any]]:
        """Each kind of problem, with its `title`, `advice`, `count` and `cases`. Harmless findings are left out."""
        return [finding for finding in self.to_dict()["findings"] if not finding["harmless"]]

    @property
    def scores(self) -> Evaluation | None:
        """With `folds`, those of every text, each from a model that never saw it."""
        return Evaluation.from_dict(self.to_dict()["scores"]) if "scores" in self._report else None

    @property
    def suspects(self) -> list[dict[str, Any]]:
        """With `folds`, the labels that may be wrong, likeliest first: what was `given`, and what is `suggested`."""
        return self.to_dict().get("suspects", [])

    def to_dict(self) -> dict[str, Any]:
        """All of it, as `seqloom check --json` prints it."""
        return deepcopy(self._report)

    def _blocks(self) -> Iterator[Block]:
        report, cases = self._report, self._cases
        splits = {"train": report} | ({"dev": report["dev"]} if "dev" in report else {})
        yield from (*(Line(reading_summary(file)) for split in splits.values() for file in split["files"]), Line())
        if "labels" in report:
            yield _label_counts(splits)
        lengths = [[name, *(f"{count:,}" for count in split["tokens"].values())] for name, split in splits.items()]
        yield Table(["tokens", "in all", "shortest text", "median", "95% are within", "longest"], lengths)
        if vectors := report.get("vectors"):
            unknown = ", ".join(f"{word} ({count:,})" for word, count in list(vectors["unknown"].items())[:10])
            sources = ", ".join(vectors["sources"]) or "none"
            covering = f"The vectors ({sources}) cover {vectors['coverage']:.1%} of the words."
            yield from (Line(covering + f" The commonest others: {unknown}." * bool(unknown)), Line())
        for finding in report["findings"]:
            title = f"{'Note' if finding['harmless'] else 'Warning'}: {finding['title']}: {finding['count']:,}."
            yield Line(worded(finding["advice"]), lead=title)
            shown = finding["cases"][: min(cases, 2) if finding["harmless"] and cases <= 5 else cases]
            yield from (Line(f"  {case['place']}  {case['text']}".rstrip()) for case in shown)
            yield from [Line(f"  and {finding['count'] - len(shown):,} more")] * (0 < len(shown) < finding["count"])
            yield Line()
        problems = sum(not finding["harmless"] for finding in report["findings"])
        yield Line(f"Found {counted(problems, 'kind')} of problem." if problems else "Found no problem.")
        if "folds" in report:
            yield from (Line(), *folds_blocks(report, cases))


def _label_counts(splits: dict[str, dict[str, Any]]) -> Table:
    labels = list(dict.fromkeys(label for split in splits.values() for label in split["labels"]))
    rows = [[label, *(f"{split['labels'].get(label, 0):,}" for split in splits.values())] for label in labels]
    if len(rows) > _MOST_LABELS:
        end = _MOST_LABELS // 4
        rows[end:-end] = [[f"({len(rows) - 2 * end:,} more in {worded('--json')})"]]
    if any(split["without_labels"] for split in splits.values()):
        rows.append(["(texts with none)", *(f"{split['without_labels']:,}" for split in splits.values())])
    return Table([counted(len(labels), "label"), *splits], rows)


def survey(
    task: str,
    data: Source,
    dev: Source | None,
    reading: Reading,
    *,
    vectors: str | None,
    validate: Callable[[Corpus], dict[str, Any]] | None = None,
) -> dict[str, Any]:
    check_task(task)
    findings = Findings()
    if task == "lm":
        if vectors is not None:
            raise InputError("--vectors: a language model reads no pretrained vectors. Leave it out.")
        checks = ProseChecks(findings)
        held_out = {} if dev is None else {"dev": _survey_prose(dev, reading, checks.dev, findings)}
        report = _survey_prose(data, reading, checks.train, findings) | held_out
    else:
        corpus = load_corpus(data, reading, task, findings)
        dev_corpus = None if dev is None else load_corpus(dev, reading, task, findings)
        if dev_corpus is not None:
            dev_corpus.check_kind(per_word=corpus.per_word, multi_label=corpus.multi_label)
        check_training_data(corpus, dev_corpus)
        report = _survey(corpus, task) | ({} if dev_corpus is None else {"dev": _survey(dev_corpus, task)})
        report |= {} if vectors is None else {"vectors": _vector_coverage(corpus, vectors)}
        report |= validate(corpus) if validate else {}
    return {"task": task, **report, "findings": [finding.to_dict() for finding in findings]}


def _survey(corpus: Corpus, task: str) -> dict[str, Any]:
    examples = corpus.examples
    return {
        "files": [part.to_dict() for part in corpus.parts],
        "examples": len(examples),
        **({"per_word": corpus.per_word} if task == "tag" else {"multi_label": corpus.multi_label}),
        "labels": dict(count_labels(examples).most_common()),
        "without_labels": sum(not labels_of(example) for example in examples),
        "tokens": _lengths(Counter(len(example.tokenize(per_word=corpus.per_word)) for example in examples)),
    }


def _lengths(counts: Counter[int]) -> dict[str, int]:
    """From how many texts have each length, so that a corpus of any size takes little memory."""
    lengths, weights = np.array(sorted(counts.items())).T
    ranks = np.quantile(lengths, [0, 0.5, 0.95, 1], weights=weights, method="inverted_cdf")
    named = zip(("least", "median", "percentile_95", "most"), map(int, ranks), strict=True)
    return {"total": int(lengths @ weights), **dict(named)}


def _survey_prose(
    source: Source, reading: Reading, watch: Callable[[Example], None], findings: Findings
) -> dict[str, Any]:
    files, lengths = [], Counter[int]()
    for origin, examples in open_source(source, reading, None, findings):
        own = Counter[int]()
        for example in examples:
            watch(example)
            own[len(example.tokenize())] += 1
        if not any(own):
            raise no_text(origin.name)
        files.append({"name": origin.name, **origin.recognised, "examples": own.total()})
        lengths += own
    return {"files": files, "examples": lengths.total(), "tokens": _lengths(lengths)}


def _vector_coverage(corpus: Corpus, setting: str) -> dict[str, Any]:
    from seqloom.vectors.choice import VECTOR_LIMIT, choose_sources, load_source  # these bring the hub's client
    from seqloom.vectors.coverage import LITTLE_COVERAGE, cover

    tokens = read_tokens(corpus.examples, per_word=corpus.per_word)
    # Which words a table has does not depend on its width, and a narrow one is quick to make.
    sources = choose_sources(setting, tokens)
    tables = [load_source(source, width=16, limit=VECTOR_LIMIT) for source in sources]
    share, unknown = cover(tables, tokens)
    if tables and share < LITTLE_COVERAGE:
        corpus.findings.add("little_coverage", setting, f"{share:.1%} of the words")
    return {
        "sources": [each.source for each in tables],
        "coverage": share,
        "unknown": dict(unknown.most_common(_MOST_UNKNOWN_WORDS)),
    }
