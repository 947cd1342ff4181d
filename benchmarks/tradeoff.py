"""Accuracy against speed on conll2003: the small presets and the peers, from raw text."""

from functools import partial
from statistics import fmean, median
from typing import NamedTuple

import spacy
import torch

from benchmarks.accuracy import calibration, our_spans, span_f1
from benchmarks.bench import Bench, timed
from benchmarks.corpora import as_raw_text
from benchmarks.cost import spacy_training
from benchmarks.page import Table, ratio, rounded, spread
from benchmarks.peers import bert, crfsuite, spacy_ner
from seqloom.data.example import Example
from seqloom.training.distillation.alignment import with_words

_CORPUS = "conll2003"
_ROUNDS = 5
_SMALL = f"spaCy `{spacy_ner.SMALL_MODEL}`, NER alone"
_BERT = "dslim/bert-base-NER"
_OURS = {
    "`fast`": (3, {"preset": "fast"}),
    "the default": (3, {}),
    "`accurate`": (1, {"preset": "accurate"}),
}


class _Row(NamedTuple):
    seconds: list[float]
    """In each round."""
    scores: list[float]
    """On raw text, for each seed."""
    others: tuple[str, str, str] = ("", "", "")
    """F1 with no documents, F1 on given tokens, and the calibration error."""


def tradeoff(bench: Bench) -> Table:
    splits = bench.splits(_CORPUS)
    given = splits.read(splits.test)
    raw = [as_raw_text(example) for example in given]
    texts = [example.text for example in raw]
    documents = [{"text": example.text, "document": example.document} for example in raw]
    runs = {name: bench.seeds(_CORPUS, seeds, **settings) for name, (seeds, settings) in _OURS.items()}
    trained = spacy_training(bench).folder / "model-best"
    crf = crfsuite.train(splits.read(splits.train), bench.work / f"{_CORPUS}.crf", False)

    def with_crf(texts: list[str]) -> list[list]:
        return crf([with_words(Example(text)) for text in texts])

    # Each is loaded anew for each round, so every cache of tokens starts empty.
    times: dict[str, list[float]] = {name: [] for name in (*runs, "CRFsuite", "spaCy `efficiency`", _SMALL)}
    for _ in range(_ROUNDS):
        for name, own in runs.items():
            times[name].append(timed(bench.open(own[0]).predict, documents)[1])
        times["CRFsuite"].append(timed(with_crf, texts)[1])
        for name, load in (("spaCy `efficiency`", partial(spacy.load, trained)), (_SMALL, spacy_ner.load_small)):
            times[name].append(timed(list, spacy_ner.tag(load(), texts))[1])

    rows = {}
    for name, own in runs.items():
        with_documents, alone, on_given = (
            [span_f1(truth, our_spans(bench.open(run), inputs)) for run in own]
            for truth, inputs in ((raw, documents), (raw, texts), (given, given))
        )
        others = f"{fmean(alone):.1f}", f"{fmean(on_given):.1f}", calibration(bench, _CORPUS, own)
        rows[f"seqloom {name}"] = _Row(times[name], with_documents, others)
    nlp = spacy.load(trained)
    for name, on_raw, on_given in (
        ("CRFsuite", with_crf(texts), crf(given)),
        (
            "spaCy `efficiency`",
            spacy_ner.tag(nlp, texts),
            spacy_ner.tag(nlp, map(partial(spacy_ner.as_doc, nlp), given)),
        ),
    ):
        rows[name] = _Row(times[name], [span_f1(raw, on_raw)], ("", f"{span_f1(given, on_given):.1f}", ""))
    rows[_SMALL] = _Row(times[_SMALL], [])
    for name, dtype in ((f"`{_BERT}`", torch.float32), (f"`{_BERT}` in bfloat16", torch.bfloat16)):
        spans, seconds = timed(bert.load(_BERT, dtype, bench.threads), texts)
        rows[name] = _Row([seconds] * _ROUNDS, [span_f1(raw, spans)])

    words = sum(len(example.words) for example in given)
    header = ["Tool", "F1", "With no documents", "On given tokens", "Calibration error"]
    table = [[*header, "Words a second", "Against spaCy", "Against BERT"]]
    for name, row in rows.items():
        seconds = median(row.seconds)
        against = ratio([theirs / ours for ours, theirs in zip(row.seconds, times[_SMALL], strict=True)])
        speeds = rounded(words / seconds), against, rounded(rows[f"`{_BERT}`"].seconds[0] / seconds)
        table.append([name, spread(row.scores) if row.scores else "", *row.others, *speeds])
    return table
