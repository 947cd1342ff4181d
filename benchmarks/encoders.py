"""One setting at a time against the default model: the encoder, training the vectors, and the merge."""

from concurrent.futures import ThreadPoolExecutor

import seqloom
from benchmarks.bench import Bench, timed
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table
from benchmarks.peers import spacy_ner
from seqloom.nn import ENCODERS

EPOCHS = 8
"""The same short budget for every model, since there are some thirty to train."""

_CORPORA = ("conll2003", "sst2")
_HEADER = ["conll2003 F1", "Training, CPU s", "sst2 accuracy", "Training, CPU s"]
_ROUNDS = 3


def encoders(bench: Bench) -> Table:
    variants = {name: {"encoder": name} for name in ENCODERS}
    scores = _scores(bench, variants)
    splits = bench.splits("conll2003")
    test = splits.read(splits.test)
    texts, words = [as_raw_text(example).text for example in test], sum(len(example.words) for example in test)
    ours, theirs = {name: [] for name in variants}, []
    for _ in range(_ROUNDS):
        theirs.append(timed(list, spacy_ner.tag(spacy_ner.load_small(), texts))[1])
        for name, settings in variants.items():
            ours[name].append(timed(bench.load("conll2003", **_settings("conll2003", settings)).predict, texts)[1])

    table = [["Encoder", *_HEADER, "Parameters", "Of which the encoder's", "Words a second", "Against spaCy"]]
    for name, settings in variants.items():
        info, seconds = bench.load("conll2003", **_settings("conll2003", settings)).info(), min(ours[name])
        sizes = f"{info['parameters']:,}", f"{info['encoder_parameters']:,}"
        speed = f"{round(words / seconds, -3):,.0f}", f"{min(theirs) / seconds:.1f}"
        table.append([f"`{name}`", *scores[name], *sizes, *speed])
    return table


def freezing(bench: Bench) -> Table:
    variants = {
        name: {"encoder": "bilstm", "word_features": False, "freeze": name == "frozen"}
        for name in ("frozen", "trained")
    }
    return [["Vectors", *_HEADER], *([name, *cells] for name, cells in _scores(bench, variants).items())]


def merges(bench: Bench) -> Table:
    variants = {"concat": {"encoder": "bilstm"}} | {
        name: {"encoder": "bilstm", "merge": name} for name in ("sum", "average")
    }
    return [["Merge", *_HEADER], *([f"`{name}`", *cells] for name, cells in _scores(bench, variants).items())]


def _settings(corpus: str, variant: dict[str, object]) -> dict[str, object]:
    """A classifier goes without its n-grams, which would hide what the network can do."""
    return variant | {"epochs": EPOCHS} | ({"ngrams": False} if corpus == "sst2" else {})


def _scores(bench: Bench, variants: dict[str, dict[str, object]]) -> dict[str, list[str]]:
    splits = {corpus: bench.splits(corpus) for corpus in _CORPORA}
    with ThreadPoolExecutor(bench.jobs) as pool:
        runs = {
            (name, corpus): pool.submit(bench.train, corpus, **_settings(corpus, variant))
            for corpus in _CORPORA
            for name, variant in variants.items()
        }
    cells = {name: [] for name in variants}
    for (name, corpus), run in runs.items():
        scores = seqloom.load(run.result().folder, threads=bench.threads).evaluate(splits[corpus].test)
        score = scores.f1 if splits[corpus].task == "tag" else scores.accuracy
        cells[name] += [f"{100 * score:.1f}", f"{run.result().cpu_seconds:.0f}"]
    return cells
