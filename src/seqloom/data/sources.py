"""From a path, several paths, or rows in memory, to a stream of examples."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.files import DataFile, Origin
from seqloom.data.findings import Findings
from seqloom.data.formats.choice import open_file
from seqloom.data.formats.rows import row_to_example
from seqloom.data.formats.tables import Table
from seqloom.data.reading import Reading

FilePath = str | PathLike[str]
Source = FilePath | Iterable[FilePath | Mapping[str, Any]]


def examples_of(opened: Iterator[Example] | Table) -> Iterator[Example]:
    return (row.example for row in opened.rows) if isinstance(opened, Table) else opened


def read_examples(file: DataFile) -> Iterator[Example]:
    yield from examples_of(open_file(file))


def read_file(path: Path, reading: Reading) -> Iterator[Example]:
    """A file's texts, without their labels."""
    return read_examples(DataFile(path, reading))


def read_rows(rows: Iterable[Any], origin: Origin, *, called: str = "row") -> Iterator[Example]:
    for number, row in enumerate(rows, 1):
        if example := row if isinstance(row, Example) else row_to_example(_plain(row), f"{called} {number}", origin):
            yield example


def _plain(row: Any) -> Any:
    """A data frame's rows hold NumPy arrays and numbers where JSON's hold lists and plain ones."""
    if isinstance(row, str) or not isinstance(row, dict | Mapping):
        return row
    if {*map(type, row), *map(type, row.values())} == {str}:
        return row
    return {str(key): value.tolist() if hasattr(value, "tolist") else value for key, value in row.items()}


def items_of(source: Source) -> list[FilePath | Mapping[str, Any]]:
    return [source] if isinstance(source, str | PathLike) else list(source)


def files_of(source: Source) -> list[Path | list[Mapping[str, Any]]]:
    """Rows in memory count as one file."""
    items = items_of(source)
    paths = [Path(item) for item in items if isinstance(item, str | PathLike)]
    rows = [item for item in items if not isinstance(item, str | PathLike)]
    return [*paths, rows] if rows or not paths else [*paths]


def open_examples(
    file: Path | list[Mapping[str, Any]], reading: Reading, task: str | None = None, findings: Findings | None = None
) -> tuple[Origin, Iterator[Example]]:
    """Nothing is read until the examples are."""
    if isinstance(file, Path):
        opened = DataFile(file, reading, task, findings)
        return opened, read_examples(opened)
    origin = Origin("the given rows", reading, task, findings)
    return origin, read_rows(file, origin)


def open_source(
    source: Source, reading: Reading, task: str | None, findings: Findings
) -> Iterator[tuple[Origin, Iterator[Example]]]:
    return (open_examples(file, reading, task, findings) for file in files_of(source))
