"""Text files as we write them: UTF-8 or like their input, and gzipped if their name says so."""

import codecs
import gzip
import io
import json
import re
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from seqloom.errors import InputError
from seqloom.io import big5
from seqloom.io.files import BYTE_ORDER_MARK, DataFile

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


def write_like(file: DataFile, pieces: Iterable[str], out: Path) -> None:
    """In the file's encoding, and with its byte order mark, which are known once its first piece has been read."""
    pieces = iter(pieces)
    first, encoding = next(pieces, ""), file.encoding
    pieces = chain([BYTE_ORDER_MARK * file.has_byte_order_mark + first], pieces)
    try:
        if big5.is_big5(encoding):
            write_bytes((big5.encode(piece, encoding) for piece in pieces), out)
        else:
            write_bytes(codecs.iterencode(pieces, encoding), out)
    except UnicodeEncodeError:
        raise InputError(f"{file.name}: {encoding} cannot hold a new text. Save the file as UTF-8 first.") from None


def write_bytes(pieces: Iterable[bytes], out: Path | None) -> None:
    """With no `out`, to standard output."""
    with ExitStack() as stack:
        binary: Any = sys.stdout.buffer if out is None else stack.enter_context(out.open("wb"))
        if out and out.suffix.lower() == ".gz":
            binary = stack.enter_context(gzip.GzipFile("", "wb", 6, binary, mtime=0))
        binary.writelines(pieces)
