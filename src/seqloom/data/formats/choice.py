"""The formats, and which one a file is in."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from seqloom.data.example import Example
from seqloom.data.files import STANDARD_INPUT, DataFile
from seqloom.data.formats import lines
from seqloom.data.formats.brat import read_brat
from seqloom.data.formats.columns import read_columns
from seqloom.data.formats.delimited import open_delimited
from seqloom.data.formats.excel import open_excel
from seqloom.data.formats.folders import files_in, read_folders
from seqloom.data.formats.parquet import open_parquet
from seqloom.data.formats.rows import read_json
from seqloom.data.formats.tables import Table
from seqloom.errors import InputError, offer


class Format(NamedTuple):
    open: Callable[[DataFile], Iterator[Example] | Table]
    tasks: tuple[str, ...]
    """Those that it holds labels for."""
    suffixes: tuple[str, ...] = ()
    other_names: tuple[str, ...] = ()


FORMATS = {
    "conll": Format(
        read_columns, ("tag",), (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes"), ("conllu", "uner")
    ),
    "jsonl": Format(
        read_json,
        ("tag", "classify"),
        (".jsonl", ".ndjson", ".json"),
        ("json", "doccano", "label-studio", "prodigy", "huggingface"),  # each row shows whose it is
    ),
    "csv": Format(open_delimited, ("classify",), (".csv", ".tsv"), ("tsv",)),
    "excel": Format(open_excel, ("classify",), (".xlsx", ".xlsm", ".xls"), ("xlsx",)),
    "parquet": Format(open_parquet, ("tag", "classify"), (".parquet", ".pq")),
    "brat": Format(read_brat, ("tag",), (".ann",)),
    "folders": Format(read_folders, ("classify",)),
    "fasttext": Format(lines.read_fasttext, ("classify",)),
    "text": Format(lines.read_text, ()),
}
_BY_NAME = {each: name for name, format in FORMATS.items() for each in (name, *format.other_names)}
_BY_SUFFIX = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}


def open_file(file: DataFile) -> Iterator[Example] | Table:
    name = named_format(file) or _by_content(file)
    if file.task == "tag" and (file.reading.format or file.suffix[1:]) == "tsv":
        name = "conll"
    tasks = FORMATS[name].tasks
    if file.task and file.task not in tasks:
        fitting = ", ".join(name for name, format in FORMATS.items() if file.task in format.tasks)
        raise InputError(
            f"{file.name}: the {name} format holds no labels for '{file.task}', which reads {fitting}. "
            + (f"Did you mean '{tasks[0]}'? Otherwise" if tasks else "If the file is one of those,")
            + " name the format with --format."
        )
    if name in ("excel", "parquet", "brat", "folders") and (file.path == STANDARD_INPUT or file.path.suffix == ".gz"):
        raise InputError(f"{file.name}: the {name} format cannot be piped in or gzipped. Give the plain file.")
    if file.reject and name in ("conll", "excel", "brat", "folders"):
        raise InputError(f"{file.name}: --rejects does not go with the {name} format. Leave it out, or convert this.")
    file.recognised["format"] = name
    return FORMATS[name].open(file)


def named_format(file: DataFile) -> str | None:
    """By the user's word, or the file's name."""
    if (chosen := file.reading.format) is not None:
        if chosen.lower() not in _BY_NAME:
            raise InputError(f"--format: '{chosen}' is not a format. {offer(chosen, _BY_NAME)}")
        return _BY_NAME[chosen.lower()]
    if file.path.is_dir():
        return "brat" if any(path.suffix == ".ann" for path in files_in(file.path)) else "folders"
    return _BY_SUFFIX.get(file.suffix)


def _by_content(file: DataFile) -> str:
    """Plain text holds no labels, so where they are wanted, a name such as train.txt says nothing."""
    if file.task is None:
        return "text"
    if file.suffix == ".txt" and file.path.with_suffix(".ann").exists():
        return "brat"
    first = file.first_line()
    if first in ("[", "{") or first.replace(" ", "").startswith(('{"', "[{")):
        return "jsonl"
    if lines.FASTTEXT_LABEL.search(first):
        return "fasttext"
    return "conll" if file.task == "tag" else "csv"
