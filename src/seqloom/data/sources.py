"""From a path, several paths, or rows in memory, to a stream of examples."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from seqloom.data.example import Example
from seqloom.data.opening import open_file
from seqloom.data.records.rows import row_to_example
from seqloom.data.records.tables import Table
from seqloom.errors import InputError
from seqloom.io.files import DataFile, Origin
from seqloom.io.findings import Findings
from seqloom.io.reading import Reading

FilePath = str | PathLike[str]
Source = FilePath | Iterable[FilePath | Mapping[str, Any]]
OneSource = Path | list[Mapping[str, Any]]
"""A file, or all the rows in memory."""


def examples_of(opened: Iterator[Example] | Table) -> Iterator[Example]:
    return (row.example for row in opened.rows) if isinstance(opened, Table) else opened


def read_examples(file: DataFile) -> Iterator[Example]:
    yield from examples_of(open_file(file))


def read_file(path: Path, reading: Reading) -> Iterator[Example]:
    """A file's texts, without their labels."""
    return read_examples(DataFile(path, reading))


def read_rows(rows: Iterable[Any], origin: Origin, *, called: str = "row") -> Iterator[Example]:
    for number, row in enumerate(rows_of(rows), 1):
        if example := row if isinstance(row, Example) else row_to_example(_plain(row), f"{called} {number}", origin):
            yield example


def _plain(row: Any) -> Any:
    """A data frame's rows hold NumPy arrays and numbers where JSON's hold lists and plain ones."""
    if isinstance(row, str) or not isinstance(row, dict | Mapping):
        return row
    if {*map(type, row), *map(type, row.values())} == {str}:
        return row
    return {str(key): value.tolist() if hasattr(value, "tolist") else value for key, value in row.items()}


def rows_of(given: Any) -> Iterable[Any]:
    """Iterating over a data frame would give its columns. This knows those of pandas, Polars and Arrow."""
    if isinstance(given, str | PathLike | Mapping):
        return [given]
    if hasattr(given, "columns") and hasattr(given, "to_dict") and hasattr(given, "iloc"):
        if len(set(given.columns)) < len(given.columns):
            raise InputError("the given rows: two columns have one name. Rename one of them.")
        return given.to_dict("records")
    for method in ("to_dicts", "to_pylist"):
        if hasattr(given, method):
            return getattr(given, method)()
    return given


def items_of(source: Source) -> list[FilePath | Mapping[str, Any]]:
    """Paths and rows, in a list that can be read again. A data frame's column holds texts, not paths."""
    is_column = hasattr(source, "to_frame")
    return [{"text": item} if is_column and not isinstance(item, Mapping) else item for item in rows_of(source)]


def paths_in(*sources: Source | None) -> list[Path]:
    items = (item for source in sources if source is not None for item in items_of(source))
    return [Path(item) for item in items if isinstance(item, str | PathLike)]


def files_of(source: Source) -> list[OneSource]:
    """Rows in memory count as one file."""
    items = items_of(source)
    paths = [Path(item) for item in items if isinstance(item, str | PathLike)]
    rows = [item for item in items if not isinstance(item, str | PathLike)]
    return [*paths, rows] if rows or not paths else [*paths]


def open_examples(
    file: OneSource, reading: Reading, task: str | None = None, findings: Findings | None = None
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
