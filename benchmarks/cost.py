"""Training time and memory on conll2003, each against spaCy."""

from itertools import count, cycle
from pathlib import Path

from benchmarks.bench import Bench, Trained, measure
from benchmarks.corpora import as_raw_text
from benchmarks.page import Table
from benchmarks.peers import spacy_ner

_CORPUS = "conll2003"


def spacy_training(bench: Bench) -> Trained:
    splits, out = bench.splits(_CORPUS), bench.work / "spacy"
    return bench.once(
        out,
        lambda: spacy_ner.training_command(splits.read(splits.train), splits.read(splits.dev), out),
        spacy_ner.DEV_F1,
    )


def training(bench: Bench) -> Table:
    ours, theirs = bench.train(_CORPUS), spacy_training(bench)
    their_seconds, their_best = max(theirs.curve, key=lambda point: point[1])
    table = [["Tool", "Best dev F1", f"Seconds to dev F1 {their_best}", "Against spaCy", "Seconds in all"]]
    for tool, run in (("seqloom", ours), ("spaCy `efficiency`", theirs)):
        reached = next((seconds for seconds, score in run.curve if score >= their_best), None)
        timing = ["never", ""] if reached is None else [f"{reached:.0f}", f"{reached / their_seconds:.2f}"]
        table.append([tool, f"{max(score for _, score in run.curve):.1f}", *timing, f"{run.seconds:.0f}"])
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
