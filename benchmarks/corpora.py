"""Where each corpus's splits are, and the mending that some need before any tool can read them."""

import csv
import json
import random
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nltk.tokenize.treebank import TreebankWordDetokenizer

from recipes.prose import UNLABELLED
from seqloom.data.example import Example, Span
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading
from seqloom.text.tokens import locate_words

TAGGING = {
    "conll2003": ("train.txt", "dev.txt", "test.txt"),
    "resume-zh": ("train.bmes", "dev.bmes", "test.bmes"),
    "uner-zh-gsd": ("train.iob2", "dev.iob2", "test.iob2"),
    "gum-open": ("train.conllu.gz", "dev.conllu", "test.conllu"),
}
CLASSIFICATION = ("sst2", "trec", "banking77", "waimai-10k")
DEIDENTIFICATION = "../deid"
FEW = "-500"
"""Ends the name of a random sample of a tagging corpus."""


class Splits(NamedTuple):
    task: str
    train: Path
    dev: Path | None
    test: Path

    def read(self, path: Path) -> list[Example]:
        return load_corpus(path, Reading(), self.task).examples


def prepare(name: str, corpora: Path, work: Path) -> Splits:
    folder, mended = corpora / name, work / "data" / name
    if name == "uner-zh-gsd":
        # Training sees words alone. With the "# text" lines it would be trained on raw text already.
        train, dev, test = (folder / file for file in TAGGING[name])
        return Splits("tag", _without_comments(train, mended), _without_comments(dev, mended), test)
    if name == "meddocan":
        return Splits(
            "tag", *(corpora / DEIDENTIFICATION / name / f"{each}.jsonl" for each in ("train", "dev", "test"))
        )
    if name in TAGGING:
        return Splits("tag", *(folder / file for file in TAGGING[name]))
    if name.endswith(FEW):
        whole = prepare(name.removesuffix(FEW), corpora, work)
        examples = random.Random(0).sample(whole.read(whole.train), 500)
        return Splits("tag", _write_text(mended / "train.jsonl", map(_as_row, examples)), None, whole.test)
    if name == "ptb":
        return Splits("lm", folder / "train.txt.gz", folder / "dev.txt", folder / "test.txt")
    if name == "tinyshakespeare":
        text = (folder / "train.txt").read_text(encoding="utf-8")
        cut = int(0.9 * len(text))
        # Dev is a piece of train, so that all nine tenths teach, as they do for nanoGPT, and the last decides nothing.
        parts = {"train": text[:cut], "dev": text[:20_000], "test": text[cut:]}
        return Splits("lm", *(_write_text(mended / f"{split}.txt", [part]) for split, part in parts.items()))
    if name in UNLABELLED:
        path = _write_text(mended / "train.txt", (f"{text}\n" for text in UNLABELLED[name](corpora)))
        return Splits("lm", path, None, path)
    if name == "banking77":
        return Splits("classify", folder / "train.csv", None, folder / "test.csv")
    if name == "waimai-10k":
        with (folder / "train.csv").open(encoding="utf-8", newline="") as file:
            rows = [(row["review"], row["label"]) for row in csv.DictReader(file)]
        train = _write_table(mended / "train.csv", (row for number, row in enumerate(rows) if number % 5))
        return Splits("classify", train, None, _write_table(mended / "test.csv", rows[::5]))

    def labelled_lines(split: str) -> Path:
        """A label, a space and the text. trec's label is COARSE:fine, and one of its bytes is Latin-1."""
        text = (folder / f"{split}.txt").read_text(encoding="latin-1" if name == "trec" else "utf-8")
        lines = (line.split(" ", 1) for line in text.split("\n") if line)
        return _write_table(mended / f"{split}.csv", ((text, label.split(":")[0]) for label, text in lines))

    dev = labelled_lines("dev") if name == "sst2" else None
    return Splits("classify", labelled_lines("train"), dev, labelled_lines("test"))


def as_raw_text(example: Example) -> Example:
    """A sentence as a person would have typed it, with its spans moved to match. It keeps no tokens."""
    if example.real_spacing:
        return Example(example.text, spans=example.spans, document=example.document)
    words = example.word_strings()
    text = TreebankWordDetokenizer().detokenize(words)
    extents = locate_words(text, [word.replace("``", '"').replace("''", '"') for word in words])
    assert extents is not None, f"{example.place}: the detokenizer changed a word"
    starts = {old[0]: new[0] for old, new in zip(example.words, extents, strict=True)}
    ends = {old[1]: new[1] for old, new in zip(example.words, extents, strict=True)}
    spans = tuple(Span(starts[start], ends[end], label) for start, end, label in example.spans)
    return Example(text, spans=spans, document=example.document)


def _as_row(example: Example) -> str:
    """Its words and their tags, and no spacing that the corpus does not give."""
    tags = ["O"] * len(example.words)
    for span in example.spans:
        inside = [index for index, (start, end) in enumerate(example.words) if span.start <= start < end <= span.end]
        for index in inside:
            tags[index] = f"{'B' if index == inside[0] else 'I'}-{span.label}"
    return json.dumps({"tokens": example.word_strings(), "tags": tags}, ensure_ascii=False) + "\n"


def _write_text(path: Path, parts: Iterable[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(parts), encoding="utf-8")
    return path


def _without_comments(path: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    lines = path.read_text(encoding="utf-8").split("\n")
    (folder / path.name).write_text("\n".join(line for line in lines if line[:1] != "#"), encoding="utf-8")
    return folder / path.name


def _write_table(path: Path, rows: Iterable[tuple[str, str]]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path
