"""The files that `redact` and `restore` rewrite. Each format changes its texts and passes all else through."""

from pathlib import Path

from seqloom.data.files import STANDARD_INPUT, DataFile, display_name, suffix_of
from seqloom.errors import InputError, offer
from seqloom.redact.files.delimited import Delimited
from seqloom.redact.files.excel import Workbook
from seqloom.redact.files.json_lines import JsonLines
from seqloom.redact.files.parquet import Parquet
from seqloom.redact.files.plain import Folder, Lines, WholeText
from seqloom.redact.files.records import Container, Wanted

FORMATS: dict[str, type[Container]] = {
    "text": WholeText,
    "lines": Lines,
    "csv": Delimited,
    "tsv": Delimited,
    "jsonl": JsonLines,
    "excel": Workbook,
    "parquet": Parquet,
}


def open_container(path: Path, wanted: Wanted) -> Container:
    name = wanted.reading.format
    if name is not None and name not in FORMATS:
        raise InputError(f"--format: '{name}' is not a format that can be redacted. {offer(name, FORMATS)}")
    kind = Folder if path.is_dir() else FORMATS[name] if name else _by_suffix(path) or WholeText
    if kind.is_binary and (path == STANDARD_INPUT or path.suffix == ".gz"):
        raise InputError(f"{display_name(path)}: this format cannot be piped in or gzipped. Give the plain file.")
    return kind(DataFile(path, wanted.reading), wanted)


def check_same_format(container: Container, out: Path) -> None:
    named, is_packed = _by_suffix(out), container.is_binary and out.suffix == ".gz"
    if named not in (None, type(container)) or is_packed or (container.is_binary and suffix_of(out) == ".txt"):
        raise InputError(f"{out}: the output keeps the input's format, and this name says another. End it alike.")


def _by_suffix(path: Path) -> type[Container] | None:
    return next((kind for kind in FORMATS.values() if suffix_of(path) in kind.suffixes), None)
