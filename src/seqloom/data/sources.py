"""From a path, several paths, or rows in memory, to a stream of examples."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from seqloom.data.columns import read_columns
from seqloom.data.example import Example
from seqloom.data.files import STANDARD_INPUT, Reading, display_name, read_lines
from seqloom.data.rows import parse_json_lines, row_to_example
from seqloom.data.tables import read_table
from seqloom.errors import InputError, offer

FilePath = str | PathLike[str]
Source = FilePath | Iterable[FilePath | Mapping[str, Any]]

_SUFFIXES = {
    "conll": (".conll", ".conllu", ".iob", ".iob2", ".bio", ".bioes", ".bmes"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "csv": (".csv", ".tsv"),
    "text": (),
}
_ALIASES = {"conllu": "conll", "uner": "conll", "tsv": "csv"}
_HOLDS_LABELS = {"tag": ("conll", "jsonl"), "classify": ("csv", "jsonl")}


def read_file(path: Path, reading: Reading, *, labels_for: str | None = None) -> Iterator[Example]:
    """Stream a file's examples. `labels_for` names the task whose labels are wanted, if any are."""
    name, lines = display_name(path), read_lines(path, reading.encoding)
    match _choose_format(path, reading.format, labels_for):
        case "conll":
            yield from read_columns(lines, name, reading, labelled=labels_for is not None)
        case "csv":
            yield from read_table(lines, name, reading, labelled=labels_for is not None)
        case "jsonl":
            for place, row in parse_json_lines(lines, name):
                yield row_to_example(row, place, reading, labels_for=labels_for)
        case _:
            for number, line in enumerate(lines, 1):
                yield Example(line.rstrip("\r\n"), f"{name}:{number}")


def items_of(source: Source) -> list[FilePath | Mapping[str, Any]]:
    return [source] if isinstance(source, str | PathLike) else list(source)


def read_labelled(source: Source, reading: Reading, task: str) -> list[tuple[str, list[Example]]]:
    """The name and the examples of each file in `source`; rows in memory count as one file."""
    files, rows = [], []
    for number, item in enumerate(items_of(source), 1):
        if isinstance(item, str | PathLike):
            files.append((display_name(Path(item)), list(read_file(Path(item), reading, labels_for=task))))
        else:
            rows.append(row_to_example(item, f"row {number}", reading, labels_for=task))
    if rows or not files:
        files.append(("the given rows", rows))
    for name, examples in files:
        if not any(example.text.strip() for example in examples):
            raise InputError(f"{name}: empty: there is no text in it. Check that this is the data you meant.")
    return files


def _choose_format(path: Path, chosen: str | None, task: str | None) -> str:
    if chosen is not None:
        found = _ALIASES.get(chosen, chosen)
        if found not in _SUFFIXES:
            raise InputError(f"--format: '{chosen}' is not a format. {offer(chosen, [*_SUFFIXES, *_ALIASES])}")
    else:
        suffix = "" if path == STANDARD_INPUT else Path(path.name.lower().removesuffix(".gz")).suffix
        # Plain text holds no labels, so a labelled .txt file is in the task's usual format.
        usual = _HOLDS_LABELS[task][0] if task else "text"
        found = next((name for name, suffixes in _SUFFIXES.items() if suffix in suffixes), usual)
        if task == "tag" and suffix == ".tsv":
            found = "conll"
    if task and found not in _HOLDS_LABELS[task]:
        other = next((other for other, formats in _HOLDS_LABELS.items() if found in formats), None)
        raise InputError(
            f"{display_name(path)}: the {found} format holds no labels for '{task}', which reads "
            f"{' and '.join(_HOLDS_LABELS[task])}. "
            + (f"Did you mean '{other}'? Otherwise" if other else "If the file is one of those,")
            + " name the format with --format."
        )
    return found
