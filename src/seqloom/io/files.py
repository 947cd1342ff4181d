"""Files and standard input as lines of text."""

import codecs
import gzip
import hashlib
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from seqloom.errors import InputError
from seqloom.io import big5
from seqloom.io.findings import Findings
from seqloom.io.limits import LARGEST_DOCUMENT, LONGEST_RECORD, check_expansion, too_long
from seqloom.io.reading import Reading

STANDARD_INPUT = Path("-")
BYTE_ORDER_MARK = "\ufeff"
HEAD = 2**16
"""Bytes that are enough to tell a format by."""

_MOST_READ_AHEAD = 2_000_000
_BIG_ENDIAN = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}
_UNDECODED = re.compile(r"[\udc80-\udcff]")

Reject = Callable[[InputError, Any], None]
"""Takes a bad row's fault, and the row as the file has it."""


class Origin:
    """Where examples come from, how to read them, and what their reader has noticed so far."""

    def __init__(self, name: str, reading: Reading, task: str | None, findings: Findings | None = None) -> None:
        self.name, self.reading = name, reading
        self.task = task
        """Whose labels are wanted, if any are."""
        self.findings = Findings() if findings is None else findings
        self.recognised: dict[str, str] = {}
        """The format, the columns and the like, as `check` prints them."""
        self.scored_labels: set[str] = set()
        """Those that a classifier's predictions give a score, whether or not it chose them."""
        self.rules: Mapping[str, str] | None = None
        """What a policy does with each column, by its folded name: "keep", "drop", or else rewrite it."""
        self.unlabelled: InputError | None = None
        """About the first row with no key for a label. That is a blank, unless no row has one."""


class DataFile(Origin):
    """A file that is read once, though its top may be looked at first."""

    def __init__(self, path: Path, reading: Reading, task: str | None = None, findings: Findings | None = None) -> None:
        super().__init__(display_name(path), reading, task, findings)
        self.path, self.suffix = path, suffix_of(path)
        self.encoding, self.has_byte_order_mark = reading.encoding, False
        """Once the first line has been read, these give the same bytes back."""
        self.is_exact = False
        """Whether a Big5 character that has two codes is marked with which it had, for writing it back."""
        self.share_read = 0.0
        self.reject: Reject | None = None
        """With this, reading goes on past a bad row. Only formats that call `check_bytes` may be given one."""
        self._ahead: list[str] = []
        self._rest = self._decode()

    def set_aside(self, error: InputError, row: Any) -> None:
        if self.reject is None:
            raise error
        self.reject(error, row)

    def check_bytes(self, row: str, place: str) -> None:
        """Where rows may be rejected, bytes that are not text spoil only their own row."""
        if self.reject and _UNDECODED.search(row):
            raise self._undecodable(place)

    @cached_property
    def head(self) -> bytes:
        """The first bytes. A pipe gives those that it has so far, and keeps them for reading."""
        with reading_from(self.name):
            if is_pipe(self.path):
                return self._pipe.peek(HEAD)
            with self._open(is_checked=True) as binary:
                return binary.read(HEAD)

    @cached_property
    def _pipe(self) -> Any:
        return sys.stdin.buffer if self.path == STANDARD_INPUT else self._open()

    def _binary(self, stack: ExitStack) -> Any:
        if self.path == STANDARD_INPUT:
            return self._pipe
        return stack.enter_context(self._pipe if is_pipe(self.path) else self._open())

    def whole_bytes(self) -> bytes:
        with reading_from(self.name), ExitStack() as stack:
            content: bytes = self._binary(stack).read(LARGEST_DOCUMENT + 1)
        if len(content) > LARGEST_DOCUMENT:
            raise InputError(f"{self.name}: this is over the limit of {LARGEST_DOCUMENT // 10**6} MB. Split it.")
        return content

    def blocks(self, size: int) -> Iterator[bytes]:
        with reading_from(self.name), ExitStack() as stack:
            yield from iter(partial(self._binary(stack).read, size), b"")

    def top(self, count: int) -> list[str]:
        """The first lines; fewer than `count` if they are very long."""
        characters = sum(map(len, self._ahead))
        while len(self._ahead) < count and characters < _MOST_READ_AHEAD and (line := next(self._rest, "")):
            self._ahead.append(line)
            characters += len(line)
        return self._ahead[:count]

    def first_line(self) -> str:
        """The first that is not blank. No more is read, since a pipe may have no more to give yet."""
        count = 1
        while len(top := self.top(count)) == count and not top[-1].strip() and count < 1000:
            count += 1
        return top[-1].strip() if top else ""

    def pieces(self) -> Iterator[str]:
        """The lines, with their endings. One that is over the limit comes in several pieces."""
        ahead, self._ahead = self._ahead, []
        return chain(ahead, self._rest)

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(self.pieces(), 1):
            if len(line) > LONGEST_RECORD and len(line.rstrip("\r\n")) > LONGEST_RECORD:
                raise too_long(f"{self.name}:{number}")
            yield line

    def whole(self) -> str:
        """For a file that is one record."""
        text = io.StringIO(newline="")
        for line in self.pieces():
            text.write(line)
            if text.tell() > LONGEST_RECORD:
                raise too_long(self.name)
        return text.getvalue()

    def _decode(self) -> Iterator[str]:
        encoding, count = self.reading.encoding, 0
        try:
            with reading_from(self.name), ExitStack() as stack:
                binary = self._binary(stack)
                errors = "surrogateescape" if self.reject else "strict"
                is_big5 = big5.is_big5(encoding)
                if mark := _BIG_ENDIAN.get(name := codecs.lookup(encoding).name):
                    self.encoding = f"{name}-be" if binary.peek(4).startswith(mark) else encoding
                text = io.TextIOWrapper(binary, "latin-1" if is_big5 else self.encoding, errors, newline="")
                stack.callback(text.detach)  # standard input is not ours to close
                size = self.path.stat().st_size if self.path != STANDARD_INPUT and self.path.is_file() else 0
                while line := text.readline(LONGEST_RECORD + len(BYTE_ORDER_MARK + "\r\n")):
                    if is_big5:
                        line = big5.decode(line.encode("latin-1"), encoding, errors, exact=self.is_exact)
                    if not count and line.startswith(BYTE_ORDER_MARK):
                        line, self.has_byte_order_mark = line[1:], True
                    count += line.endswith(("\n", "\r"))
                    if size and not count % 64:
                        self.share_read = os.lseek(binary.fileno(), 0, os.SEEK_CUR) / size
                    if line:
                        yield line
        except UnicodeError as error:
            # Text is decoded a block at a time, so the fault lies some lines past the last one read.
            ahead = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
            raise self._undecodable(f"{self.name}:{count + ahead + 1}") from error
        except LookupError as error:
            raise InputError(
                f"--encoding: '{encoding}' is not a text encoding. Try utf-8, cp950, gb18030 or cp1252."
            ) from error

    def _undecodable(self, place: str) -> InputError:
        return InputError(
            f"{place}: this is not {self.reading.encoding} text. Save the file as UTF-8, or name its encoding with "
            "--encoding: cp950 for Big5, gb18030 for GBK, cp1252 for Western Windows, utf-16."
        )

    def _open(self, *, is_checked: bool = False) -> io.BufferedIOBase:
        if self.path.suffix.lower() != ".gz":
            return self.path.open("rb")
        if self.path.is_file() and not is_checked:
            # Unpacking is far quicker than the work on what is unpacked, so a first pass makes the refusal quick.
            stored = self.path.stat().st_size
            with gzip.open(self.path) as trial:
                while trial.read(2**22):
                    check_expansion(self.name, stored=stored, expanded=trial.tell(), advice="unpack it first")
        return gzip.open(self.path)


@contextmanager
def reading_from(name: str) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{name}: not a whole gzip file ({error}). Copy it again, or take .gz off its name if it is plain."
        ) from error
    except OSError as error:
        raise InputError(f"{name}: cannot read: {error.strerror or error}. Check the path.") from error


def checksum(path: Path) -> str:
    with reading_from(str(path)), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def suffix_of(path: Path) -> str:
    """In lower case, and behind any .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def no_text(name: str) -> InputError:
    return InputError(f"{name}: empty: there is no text in it. Check that this is the data you meant.")


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or path.is_fifo()


def refuse_pipes(paths: Iterable[Path]) -> None:
    """For work that reads its input several times."""
    for path in paths:
        if is_pipe(path):
            raise InputError(
                f"{display_name(path)}: a pipe can be read only once, and this reads again. Save it first."
            )
