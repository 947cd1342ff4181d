"""Text files as we write them: UTF-8, gzipped if their name says so."""

import gzip
import json
import re
from pathlib import Path
from typing import Any, TextIO

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def open_text(path: Path) -> TextIO:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
    return opener(path, "wt", encoding="utf-8", errors="backslashreplace", newline="")


def json_line(value: Any) -> str:
    """What JSON has no type for, such as a date in a Parquet file's `id`, is written as text."""
    return _encode(value) + "\n"


def encodable(text: str) -> str:
    """For formats with no way to write a lone surrogate. The sign for a lost character keeps every offset."""
    return _SURROGATE.sub("\ufffd", text)
