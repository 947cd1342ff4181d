"""Where each corpus's splits are, and the mending that some need before any tool can read them."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from nltk.tokenize.treebank import TreebankWordDetokenizer

from seqloom.data.corpus import load_corpus
from seqloom.data.example import Example, Span
from seqloom.data.files import Reading
from seqloom.text.tokens import locate_words

TAGGING = {
    "conll2003": ("train.txt", "dev.txt", "test.txt"),
    "resume-zh": ("train.bmes", "dev.bmes", "test.bmes"),
    "uner-zh-gsd": ("train.iob2", "dev.iob2", "test.iob2"),
    "gum-open": ("train.conllu.gz", "dev.conllu", "test.conllu"),
}
CLASSIFICATION = ("sst2", "trec", "banking77", "waimai-10k")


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
    if name in TAGGING:
        return Splits("tag", *(folder / file for file in TAGGING[name]))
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
        return Example(example.text, spans=example.spans)
    words = example.word_strings()
    text = TreebankWordDetokenizer().detokenize(words)
    extents = locate_words(text, [word.replace("``", '"').replace("''", '"') for word in words])
    assert extents is not None, f"{example.place}: the detokenizer changed a word"
    starts = {old[0]: new[0] for old, new in zip(example.words, extents, strict=True)}
    ends = {old[1]: new[1] for old, new in zip(example.words, extents, strict=True)}
    return Example(text, spans=tuple(Span(starts[start], ends[end], label) for start, end, label in example.spans))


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
