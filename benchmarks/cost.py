"""Speed, training time and memory on conll2003, each against spaCy."""

from itertools import count, cycle
from pathlib import Path

import spacy

from benchmarks.accuracy import our_spans, span_f1
from benchmarks.bench import Bench, measure, timed
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table
from benchmarks.peers import spacy_ner

_CORPUS = "conll2003"
_ROUNDS = 3
_SPACY_BATCH_SIZES = (64, 256, 1000)


def speed(bench: Bench) -> Table:
    splits = bench.splits(_CORPUS)
    test = splits.read(splits.test)
    texts, words = [as_raw_text(example).text for example in test], sum(len(example.words) for example in test)
    ours, theirs = [], []
    for _ in range(_ROUNDS):
        for batch_size in _SPACY_BATCH_SIZES:
            ours.append(timed(bench.load(_CORPUS).predict, texts)[1])
            theirs.append(timed(list, spacy_ner.tag(spacy_ner.load_small(), texts, batch_size))[1])
    return [
        ["Tool", "Words a second", "Against spaCy"],
        *(
            [tool, f"{round(words / min(times), -2):,.0f}", f"{min(theirs) / min(times):.1f}"]
            for tool, times in (("seqloom", ours), (f"spaCy `{spacy_ner.SMALL_MODEL}`, NER alone", theirs))
        ),
    ]


def training(bench: Bench) -> Table:
    splits, out = bench.splits(_CORPUS), bench.work / "spacy"
    test, ours = splits.read(splits.test), bench.train(_CORPUS)
    command = spacy_ner.training_command(splits.read(splits.train), splits.read(splits.dev), out)
    theirs = bench.follow(command, out, spacy_ner.DEV_F1)
    their_seconds, their_best = max(theirs.curve, key=lambda point: point[1])
    nlp = spacy.load(out / "model-best")

    table = [["Tool", "Best dev F1", "Test F1", f"Seconds to dev F1 {their_best}", "Against spaCy", "Seconds in all"]]
    for tool, run, spans in (
        ("seqloom", ours, our_spans(bench.load(_CORPUS), test)),
        ("spaCy `efficiency`", theirs, list(spacy_ner.tag(nlp, (spacy_ner.as_doc(nlp, each) for each in test)))),
    ):
        reached = next((seconds for seconds, score in run.curve if score >= their_best), None)
        timing = ["never", ""] if reached is None else [f"{reached:.0f}", f"{reached / their_seconds:.2f}"]
        best = max(score for _, score in run.curve)
        table.append([tool, f"{best:.1f}", f"{span_f1(test, spans):.1f}", *timing, f"{run.seconds:.0f}"])
    return table


def memory(bench: Bench) -> Table:
    splits, model = bench.splits(_CORPUS), bench.train(_CORPUS).folder
    sentences = [as_raw_text(example).text for example in splits.read(splits.train)]
    files = {size: _write_text(bench.work / f"{size}-mb.txt", sentences, size * 10**6) for size in (10, 100)}
    theirs = measure([spacy_ner.__name__, files[10]]).megabytes
    table = [["Tool", "Input, MB", "Peak memory, MB", "Against spaCy"]]
    for size, file in files.items():
        ours = measure(["seqloom", "predict", model, file, "--threads", bench.threads]).megabytes
        table.append(["seqloom", str(size), f"{ours:.0f}", f"{ours / theirs:.2f}"])
        file.unlink()
    return [*table, [f"spaCy `{spacy_ner.SMALL_MODEL}`, NER alone", "10", f"{theirs:.0f}", "1.00"]]


def _write_text(path: Path, sentences: list[str], size: int) -> Path:
    """Each line has a number of its own, so the vocabulary keeps growing and an unbounded cache would show."""
    with path.open("wb") as file:
        for number, sentence in zip(count(), cycle(sentences)):
            if file.tell() >= size:
                break
            file.write(f"{sentence} {number}\n".encode())
    return path
