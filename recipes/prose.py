"""The corpora of unlabelled text, a paragraph at a time."""

import gzip
import html
import json
import re
from collections.abc import Iterable
from pathlib import Path

from seqloom.io.files import DataFile
from seqloom.io.reading import Reading


def _news(corpora: Path) -> Iterable[str]:
    """Reuters stories from 1987, a paragraph a line. One byte is not UTF-8."""
    with gzip.open(corpora / "text-en-reuters21578" / "train.sgm.gz", "rt", encoding="latin-1") as file:
        for body in re.findall(r"<BODY>(.*?)</BODY>", file.read(), re.DOTALL):
            yield from (" ".join(html.unescape(part).split()) for part in re.split(r"\n {4}", body))


def _articles(path: Path) -> Iterable[str]:
    return (line.strip() for line in DataFile(path, Reading()).lines() if line.strip() and not re.match("</?doc", line))


def english_wikipedia(corpora: Path) -> Iterable[str]:
    return _articles(corpora / "text-en-wikipedia" / "train.txt.gz")


def _english(corpora: Path) -> Iterable[str]:
    yield from _news(corpora)
    yield from english_wikipedia(corpora)


def chinese(corpora: Path) -> Iterable[str]:
    yield from _articles(corpora / "text-zh-wikipedia" / "train.txt")
    for file in ("text-zh-drcd/dev.json", "text-zh-drcd/test.json", "text-zh-cmrc2018/dev.json"):
        for article in json.loads((corpora / file).read_bytes())["data"]:
            yield from (paragraph["context"] for paragraph in article["paragraphs"])


UNLABELLED = {"english": _english, "chinese": chinese}
