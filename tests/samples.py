"""Small generated data that a tiny model can learn in seconds."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

TINY = {"vectors": "none", "width": 24, "window": 24, "epochs": 3, "batch_tokens": 150, "learning_rate": 0.02}
TINY |= {"adversarial": 0, "threads": 1, "quiet": True}
QUICK = TINY | {"encoder": "bag"}
"""For tests in which the encoder plays no part. This one trains soonest."""

GLOO_ON_LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0"}

NAMES = {"PER": ["Ada", "Omar Reyes", "Li Wei Chen", "王小明"], "LOC": ["Oslo", "New York", "台北", "广州"]}
FILLER = ["we", "saw", "the", "in", "and", "today", "went", "我們", "去", ",", "42"]
CLUES = {"food": ["soup", "bread", "餃子"], "sport": ["goal", "tennis", "籃球"], "01": ["zero", "naught"]}
WORDS = {"DET": ["the", "a"], "NOUN": ["e-mail", "dog", "學校"], "VERB": ["runs", "do"], "PART": ["n't"]}
PIECES = ["[UNK]", "[CLS]", "[SEP]", "ada", "os", "##lo", "new", "york", "the", "台", "北", "we"]


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def entity_rows(count, seed=0, length=5):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        text, spans = "", []
        for _ in range(rng.randint(1, length)):
            text += rng.choice(FILLER) + " "
            if rng.random() < 0.5:
                label = rng.choice(list(NAMES))
                name = rng.choice(NAMES[label])
                spans.append({"start": len(text), "end": len(text) + len(name), "label": label})
                text += name + " "
        rows.append({"text": text.strip(), "spans": spans})
    return rows


def part_of_speech_rows(count):
    rng = random.Random(0)
    sentences = [rng.choices(list(WORDS), k=rng.randint(2, 8)) for _ in range(count)]
    return [{"tokens": [rng.choice(WORDS[tag]) for tag in tags], "tags": tags} for tags in sentences]


def _text_about(labels, rng):
    words = rng.choices(FILLER, k=rng.randint(3, 8)) + [rng.choice(CLUES[label]) for label in labels]
    return " ".join(rng.sample(words, len(words)))


def class_rows(count, seed=0):
    rng = random.Random(seed)
    return [{"text": _text_about([label], rng), "label": label} for label in rng.choices(list(CLUES), k=count)]


def multi_label_rows(count, seed=0):
    rng = random.Random(seed)
    chosen = [rng.sample(list(CLUES), rng.randint(0, 2)) for _ in range(count)]
    return [{"text": _text_about(labels, rng), "labels": labels} for labels in chosen]


def sentences(count, seed=0):
    rng = random.Random(seed)
    colours = rng.choices(["red", "blue", "green"], k=count)
    return [
        f"{colour} {rng.choice(['cats', 'dogs'])} don't {rng.choice(['run', 'sing'])}, {colour}." for colour in colours
    ]


def sentence_rows(count, seed=0):
    return [{"text": text} for text in sentences(count, seed)]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def hub_embeddings():
    return np.random.default_rng(0).normal(size=(len(PIECES), 8)).astype(np.float32)


def write_hub_model(folder):
    """A folder laid out as a BERT model's is."""
    folder.mkdir(parents=True)
    BertWordPieceTokenizer({piece: index for index, piece in enumerate(PIECES)}).save(str(folder / "tokenizer.json"))
    weights = {"bert.embeddings.position_embeddings.weight": np.ones((4, 8), dtype=np.float32)}
    save_file(weights | {"bert.embeddings.word_embeddings.weight": hub_embeddings()}, folder / "model.safetensors")
    return folder


def folder_bytes(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def marked(corpus):
    return [[(each.text[start:end], label) for start, end, label in each.spans] for each in corpus.examples]


def classes(corpus):
    return [(each.text, *each.labels) for each in corpus.examples]


def found(findings):
    """How many cases there are of each kind."""
    return {finding.kind: finding.count for finding in findings}


def write_workbook(path, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write_notes(path, count, first=0):
    """In the format that the name says. Each has a name and a phone number."""
    rows = [
        {"id": str(first + at), "text": f"{row['text']}, 電話09{first + at:08}"}
        for at, row in enumerate(entity_rows(count, seed=first))
    ]
    path = Path(path)
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        path.write_text("id,text\n" + "".join(f'{row["id"]},"{row["text"]}"\n' for row in rows), encoding="utf-8")
    else:
        write_rows(path, rows)
    return rows
