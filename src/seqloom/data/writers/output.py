"""Text files as we write them: UTF-8, gzipped if their name says so."""

import gzip
import io
import json
import re
from pathlib import Path
from typing import Any, TextIO

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def open_text(path: Path) -> TextIO:
    # Without the time in it, the same rows give the same bytes.
    binary: Any = gzip.GzipFile(path, "wb", 6, mtime=0) if path.suffix.lower() == ".gz" else path.open("wb")
    # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
    return io.TextIOWrapper(binary, "utf-8", "backslashreplace", newline="")


def json_line(value: Any) -> str:
    """What JSON has no type for, such as a date in a Parquet file's `id`, is written as text."""
    return _encode(value) + "\n"


def encodable(text: str) -> str:
    """For formats with no way to write a lone surrogate. The sign for a lost character keeps every offset."""
    return _SURROGATE.sub("\ufffd", text)
