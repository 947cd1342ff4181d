"""The real medical texts, and which of them are for training, for dev and for testing."""

import csv
import gzip
import json
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from recipes.ner.markup import Row

FOLDER = "../clinical"
"""From the folder of corpora."""


class Source(NamedTuple):
    language: str
    test: int = 0
    dev: int = 0
    """Each is a share of the documents, in per cent."""
    trains: bool = True
    """Whether the rest teach. If not, the whole source stands for a kind of text that the model never met."""


# Notes and dialogues that share an id have the same shares, and so fall on the same side.
SOURCES = {
    "aci-bench-notes": Source("en", test=20, dev=10),
    "aci-bench-dialogues": Source("en", test=20, dev=10),
    "mts-dialog-notes": Source("en", test=20, dev=10),
    "mts-dialog-dialogues": Source("en", test=20, dev=10),
    "maccrobat": Source("en", test=60, dev=40, trains=False),
    "e3c-case-reports": Source("en"),
    "medqa-usmle": Source("en"),
    "medec-ms": Source("en"),
    "medmcqa": Source("en"),
    "roco-captions": Source("en"),
    "drug-labels": Source("en"),
    "medquad": Source("en"),
    "pubmedqa": Source("en"),
    "ncbi-disease": Source("en"),
    "cn-cmb-clin": Source("cn", test=60, dev=40, trains=False),
    "cn-huatuo-qa": Source("cn", test=6, dev=3),
    "cn-cmb-exam": Source("cn"),
    "cn-medqa": Source("cn"),
    "cn-tcm-cases-zhang-xichun": Source("cn"),
    "cn-tcm-cases-ding-ganren": Source("cn"),
    "tw-nurse-practitioner-exam": Source("tw", test=30, dev=15, trains=False),
    "tw-physician-exam-2019-2024": Source("tw"),
    "tw-physician-exam-2011-2012": Source("tw"),
    "tw-tcm-exam": Source("tw"),
    "tw-fda-drug-safety": Source("tw"),
    "tw-fda-indications": Source("tw"),
    "tw-nhi-payment-rules": Source("tw"),
}


def documents(corpora: Path, name: str, split: str) -> list[Row]:
    source = SOURCES[name]
    path = corpora / FOLDER / ("en" if source.language == "en" else "zh") / f"{name}.jsonl.gz"
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [row for row in map(json.loads, file) if _split_of(row["id"], source) == split]


def table(corpora: Path, name: str) -> list[dict[str, str]]:
    """A list of names or terms."""
    with gzip.open(corpora / FOLDER / "names" / f"{name}.csv.gz", "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _split_of(identity: str, source: Source) -> str | None:
    draw = crc32(identity.encode()) % 100
    if draw < source.test + source.dev:
        return "test" if draw < source.test else "dev"
    return "train" if source.trains else None
