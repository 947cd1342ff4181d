"""Pretrained transformers under our heads, and cascades of them with the small default."""

from collections.abc import Iterator
from functools import partial
from statistics import median

import torch
import transformers

import seqloom
from benchmarks.accuracy import span_f1
from benchmarks.bench import BASE, Bench, Trained, timed
from benchmarks.corpora import FEW, as_raw_text
from benchmarks.page import Table, ratio, rounded
from benchmarks.peers import spacy_ner
from seqloom.data.example import Example, read_tokens
from seqloom.evaluation.metrics import calibration_error

_CORPUS = "conll2003"
_ROUNDS = 3
_STRIDE = 10
"""PyTorch is timed on one sentence in so many."""
_MARGIN = 1.2
"""A small model doubts new text more than the dev text that chose its epoch, so more is passed on."""
_SMALL = f"spaCy `{spacy_ner.SMALL_MODEL}`, NER alone"


def entities(bench: Bench) -> Table:
    default, best, taught = (bench.train(_CORPUS, **own) for own in ({}, {"preset": "best"}, {"taught": "best"}))
    runs = {"the default, taught": taught, "`best`": best, "cascade with `best`": _cascade(bench, default, best, 2)}
    return _timed(bench, runs)


def base_size(bench: Bench) -> Table:
    default, base = bench.train(_CORPUS), bench.train(_CORPUS, backbone=BASE, epochs=2)
    runs = {"RoBERTa": base, "cascade with RoBERTa": _cascade(bench, default, base, 0.3)}
    return _timed(bench, runs, beside_pytorch=True)


def _timed(bench: Bench, runs: dict[str, Trained], *, beside_pytorch: bool = False) -> Table:
    splits = bench.splits(_CORPUS)
    given = splits.read(splits.test)
    raw = list(map(as_raw_text, given))
    texts, documents = [each.text for each in raw], [{"text": each.text, "document": each.document} for each in raw]
    times: dict[str, list[float]] = {name: [] for name in (*runs, _SMALL)}
    found, words = {}, sum(len(each.words) for each in given)
    for _ in range(_ROUNDS):
        for name, run in runs.items():
            found[name], seconds = timed(bench.open(run).predict, documents)
            times[name].append(seconds)
        times[_SMALL].append(timed(list, spacy_ner.tag(spacy_ner.load_small(), texts))[1])
        if beside_pytorch:
            share = sum(len(each.words) for each in given[::_STRIDE]) / words
            times.setdefault("RoBERTa in PyTorch", []).append(_in_pytorch(texts[::_STRIDE], bench.threads) / share)

    table = [["Tool", "F1", "Calibration error", "Training, CPU minutes", "Words a second", "Against spaCy"]]
    for name, own in times.items():
        cells = ["", "", ""]
        if run := runs.get(name):
            error = calibration_error(*zip(*_outcomes(raw, found[name]), strict=True))
            spans = [[(span.start, span.end, span.label) for span in each.spans] for each in found[name]]
            cells = [
                f"{span_f1(raw, spans):.1f}",
                f"{error:.3f}",
                f"{run.cpu_seconds / 60:.0f}" * bool(run.cpu_seconds),
            ]
        against = ratio([theirs / ours for ours, theirs in zip(own, times[_SMALL], strict=True)])
        table.append(["seqloom " * bool(run) + name, *cells, rounded(words / median(own)), against])
    return table


def _outcomes(examples: list[Example], results: list) -> Iterator[tuple[float, bool]]:
    for example, result in zip(examples, results, strict=True):
        yield from ((span.score, (span.start, span.end, span.label) in example.spans) for span in result.spans)


def _cascade(bench: Bench, small: Trained, large: Trained, times_spacy: float) -> Trained:
    splits = bench.splits(_CORPUS)
    dev, out = splits.read(splits.dev), bench.work / f"{small.folder.name}+{large.folder.name},at={times_spacy}"
    seconds = min(
        timed(list, spacy_ner.tag(spacy_ner.load_small(), [as_raw_text(each).text for each in dev]))[1]
        for _ in range(2)
    )
    speed = _MARGIN * len(read_tokens(dev, per_word=False)) / seconds
    seqloom.cascade(small.folder, large.folder, dev=splits.dev, out=out, min_speed=times_spacy * speed, overwrite=True)
    return Trained(out, 0, 0, [])


@torch.inference_mode()
def _in_pytorch(texts: list[str], threads: int) -> float:
    torch.set_num_threads(threads)
    tokenizer, model = transformers.AutoTokenizer.from_pretrained(BASE), transformers.AutoModel.from_pretrained(BASE)
    texts = sorted(texts, key=len)
    batches = (tokenizer(texts[at : at + 32], padding=True, return_tensors="pt") for at in range(0, len(texts), 32))
    return timed(lambda: [model(**batch)[0].shape for batch in batches])[1]


def best(bench: Bench) -> Table:
    table = [["Corpus", "Backbone", "Test score", "Calibration error", "Training, CPU minutes"]]
    for name in ("resume-zh", "uner-zh-gsd", "sst2", "banking77", "waimai-10k"):
        run = bench.train(name, preset="best")
        model = bench.open(run)
        scores, info = model.evaluate(bench.splits(name).test), model.info()
        score = f"F1 {100 * scores.f1:.1f}" if model.task == "tag" else f"accuracy {100 * scores.accuracy:.1f}"
        backbone = f"`{info['settings']['backbone'].rpartition('/')[2]}`, {info['backbone']['layers']} layers"
        table.append([name, backbone, score, f"{scores.calibration_error:.3f}", f"{run.cpu_seconds / 60:.0f}"])
    return table


def few(bench: Bench) -> Table:
    train, table = partial(bench.train, _CORPUS + FEW), [["Model", "F1", "Training, CPU minutes"]]
    for name, run in (
        ("The default", train()),
        ("`best`, with `--freeze`", train(preset="best", freeze=True)),
        ("`best`", train(preset="best")),
    ):
        f1 = bench.open(run).evaluate(bench.splits(_CORPUS).test).f1
        table.append([name, f"{100 * f1:.1f}", f"{run.cpu_seconds / 60:.1f}"])
    return table
