"""Files of word vectors: word2vec text and binary, GloVe and fastText's .vec, gzipped or not."""

import gzip
import zlib
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, count, takewhile
from pathlib import Path

import numpy as np

from seqloom.errors import InputError
from seqloom.text.tables import Floats

_FORMATS = "Give a file of word2vec, GloVe or fastText (.vec) vectors."
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_LONGEST_LINE = 2**20
_LONGEST_KEY = 4096


def read_vectors(path: Path) -> Iterator[tuple[str, Floats]]:
    """Each key with its vector, one at a time, so that a file of any size can be read."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as raw:
            file: BufferedReader = BufferedReader(raw, _LONGEST_LINE)
            first = file.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
            if first.startswith(_FASTTEXT_MODEL):
                raise InputError(f"{path}: this is a whole fastText model. Give the .vec file that comes with it.")
            fields = first.split()
            if len(fields) != 2 or not all(field.isdigit() for field in fields):
                yield from _text_rows(path, chain([first], _lines(file)), _numbers_at_end(first), start=1)
                return
            promised, width = map(int, fields)
            if not 0 < 8 * width < _LONGEST_LINE:
                raise InputError(f"{path}:1: the header gives vectors of {width} numbers. {_FORMATS}")
            is_text = _numbers_at_end(file.peek(_LONGEST_LINE).split(b"\n", 1)[0]) > 0
            rows = _text_rows(path, _lines(file), width, start=2) if is_text else _binary_rows(path, file, width)
            found = 0
            for row in rows:
                found += 1
                yield row
            if found < promised:
                raise InputError(f"{path}: cut short: it has {found:,} of {promised:,} vectors. Fetch it again.")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: not a whole gzip file ({error}). Fetch it again.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}. Check the path.") from error


def _lines(file: BufferedReader) -> Iterator[bytes]:
    return iter(lambda: file.readline(_LONGEST_LINE), b"")


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _numbers_at_end(line: bytes) -> int:
    """The first field is always part of the key, which may itself be a number."""
    return sum(1 for _ in takewhile(_is_number, reversed(line.split()[1:])))


def _text_rows(path: Path, lines: Iterator[bytes], width: int, *, start: int) -> Iterator[tuple[str, Floats]]:
    for number, line in enumerate(lines, start):
        if not line.strip():
            continue
        fields = line.rsplit(None, width)  # from the right, since a key may hold spaces
        try:
            vector = np.array(fields[-width:], dtype=np.float32) if width and len(fields) >= width else None
        except ValueError:
            vector = None
        if vector is None or not np.isfinite(vector).all() or (len(fields) == width and not line[:1].isspace()):
            expected = f"a word and {width} numbers" if width else "a word and its numbers"
            raise InputError(f"{path}:{number}: expected {expected}. Mend the line, or fetch it again. {_FORMATS}")
        if len(fields) > width:  # or else its key is white space, which is no token
            yield _decoded(fields[0]), vector


def _binary_rows(path: Path, file: BufferedReader, width: int) -> Iterator[tuple[str, Floats]]:
    for number in count(1):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b"") and len(word) < _LONGEST_KEY:
            word += byte
        if not byte and not word.strip():
            return
        numbers = file.read(4 * width)
        if byte != b" " or len(numbers) < 4 * width or not np.isfinite(vector := np.frombuffer(numbers, "<f4")).all():
            raise InputError(f"{path}: vector {number:,} is cut short or damaged. Fetch the file again. {_FORMATS}")
        yield _decoded(bytes(word).lstrip(b"\n")), vector


def _decoded(word: bytes) -> str:
    """word2vec cuts long keys in the middle of a character. Such a key matches nothing, and does no harm."""
    return word.decode(errors="replace")
