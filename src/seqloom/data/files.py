"""Files and standard input as numbered lines of text."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from seqloom.errors import InputError

STANDARD_INPUT = Path("-")


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a file does not say about itself."""

    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    label_column: str | None = None
    label_separator: str | None = None


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def refuse_pipes(paths: Iterable[Path]) -> None:
    """For work that reads its input several times."""
    for path in paths:
        if path == STANDARD_INPUT or path.is_fifo():
            raise InputError(
                f"{display_name(path)}: a pipe can be read only once, and this reads again. Save it first."
            )


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a file, gzipped or not, each with its line ending."""
    name, count = display_name(path), 0
    try:
        with ExitStack() as stack:
            opener = gzip.open if path.suffix.lower() == ".gz" else open
            binary = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(opener(path, "rb"))
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            lines = io.TextIOWrapper(binary, encoding=codec, newline="")  # type: ignore[type-var]
            stack.callback(lines.detach)  # standard input is not ours to close
            for line in lines:
                count += 1
                yield line
    except UnicodeError as error:
        # Text is decoded a block at a time, so the fault lies some lines past the last one read.
        ahead = error.object[: error.start].count(b"\n") if isinstance(error, UnicodeDecodeError) else 0
        raise InputError(
            f"{name}:{count + ahead + 1}: this is not {encoding} text. Save the file as UTF-8, or name its "
            "encoding with --encoding: cp950 for Big5, gb18030 for GBK, cp1252 for Western Windows, utf-16."
        ) from error
    except LookupError as error:
        raise InputError(
            f"--encoding: '{encoding}' is not a text encoding. Try utf-8, cp950, gb18030 or cp1252."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{name}: not a whole gzip file ({error}). Copy it again, or take .gz off its name if it is plain."
        ) from error
    except OSError as error:
        raise InputError(f"{name}: cannot read: {error.strerror}. Check the path, and name a file.") from error
