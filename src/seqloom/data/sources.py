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
    if not isinstance(row, Mapping):
        return row
    return {str(key): value.tolist() if hasattr(value, "tolist") else value for key, value in row.items()}


def items_of(source: Source) -> list[FilePath | Mapping[str, Any]]:
    return [source] if isinstance(source, str | PathLike) else list(source)


def open_source(
    source: Source, reading: Reading, task: str | None, findings: Findings
) -> Iterator[tuple[Origin, Iterator[Example]]]:
    """Each file with its examples; rows in memory count as one file."""
    items = items_of(source)
    for path in (Path(item) for item in items if isinstance(item, str | PathLike)):
        file = DataFile(path, reading, task, findings)
        yield file, read_examples(file)
    rows = [item for item in items if not isinstance(item, str | PathLike)]
    if rows or not items:
        origin = Origin("the given rows", reading, task, findings)
        yield origin, read_rows(rows, origin)
