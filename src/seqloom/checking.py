"""What `check` reports: what was read, how much of it there is, and what is wrong with it."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from seqloom.data.checks import ProseChecks, check_training_data
from seqloom.data.corpus import Corpus, count_labels, labels_of, load_corpus
from seqloom.data.example import Example, read_tokens
from seqloom.data.files import no_text
from seqloom.data.findings import Findings
from seqloom.data.reading import Reading
from seqloom.data.sources import Source, open_source
from seqloom.errors import InputError, check_task
from seqloom.vectors.choice import VECTOR_LIMIT, choose_sources, load_source
from seqloom.vectors.coverage import LITTLE_COVERAGE, cover

_MOST_UNKNOWN_WORDS = 20


def check(task: str, data: Source, dev: Source | None, reading: Reading, *, vectors: str | None) -> dict[str, Any]:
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
