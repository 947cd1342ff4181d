"""spaCy: its small English model's NER alone, and training its `efficiency` configuration.

Run as a module, it tags a file of lines, so that its memory can be measured.
"""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc, DocBin

SMALL_MODEL = "en_core_web_sm"
DEV_F1 = r"^\s*\d+\s+\d+\s+[\d.]+\s+[\d.]+\s+([\d.]+)\s"
"""In a line of `spacy train`: epoch, step, two losses, F1."""


def load_small() -> spacy.Language:
    """Its NER has its own token vectors, so every other component can go."""
    if not spacy.util.is_package(SMALL_MODEL):
        sys.exit(f"This part needs spaCy's small model: {sys.executable} -m spacy download {SMALL_MODEL}")
    return spacy.load(SMALL_MODEL, exclude=["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"])


def tag(nlp: spacy.Language, texts: Iterable[str | Doc]) -> Iterator[list[tuple[int, int, str]]]:
    for doc in nlp.pipe(texts, batch_size=256):
        yield [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def as_doc(nlp: spacy.Language, example) -> Doc:
    """The given words, at the example's own offsets."""
    spaces = [example.text[end : end + 1] == " " for _, end in example.words]
    return Doc(nlp.vocab, words=example.word_strings(), spaces=spaces)


def training_command(train: list, dev: list, out: Path) -> list[object]:
    """Write the data and the configuration that `spacy init config --optimize efficiency` makes."""
    out.mkdir(parents=True, exist_ok=True)
    nlp = spacy.blank("en")
    for name, examples in (("train", train), ("dev", dev)):
        docs = [as_doc(nlp, example) for example in examples]
        for doc, example in zip(docs, examples, strict=True):
            doc.ents = [doc.char_span(*span) for span in example.spans]
        DocBin(docs=docs).to_disk(out / f"{name}.spacy")
    config = spacy.cli.init_config(lang="en", pipeline=["ner"], optimize="efficiency")
    config.to_disk(out / "config.cfg")
    paths = ["--paths.train", out / "train.spacy", "--paths.dev", out / "dev.spacy"]
    return ["spacy", "train", out / "config.cfg", "--output", out, *paths]


if __name__ == "__main__":
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        for spans in tag(load_small(), map(str.rstrip, lines)):
            print(spans)
