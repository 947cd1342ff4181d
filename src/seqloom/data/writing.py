"""Writing results as rows: a table in any format that has columns, or JSON Lines."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqloom.data.formats.registry import by_suffix
from seqloom.data.records.tables import Sheet
from seqloom.errors import InputError, require_extra
from seqloom.io.files import suffix_of
from seqloom.io.output import json_line, open_text


def is_table(path: Path) -> bool:
    return bool((format := by_suffix(path)) and format.write_table) and suffix_of(path) not in (".xls", ".xlsm")


def is_json(path: Path) -> bool:
    return bool((format := by_suffix(path)) and "jsonl" in (format.name, format.family))


def check_rows_file(path: Path) -> None:
    """Before the work, that rows can be written under this name."""
    format = by_suffix(path)
    if format is None or not (is_table(path) or is_json(path)):
        raise InputError(
            f"{path}: the name does not tell the format. End it in .csv, .tsv, .xlsx, .parquet or .jsonl. "
            "`seqloom convert` turns JSON Lines into other formats."
        )
    if not format.is_stream and path.suffix.lower() == ".gz":
        raise InputError(f"{path}: this format is compressed already. Take .gz off the name.")
    if format.name == "parquet":
        require_extra("Writing Parquet", "parquet", ["pyarrow"])


def write_table(sheet: Sheet, path: Path) -> None:
    format = by_suffix(path)
    assert format and format.write_table
    format.write_table(sheet, path)


def write_rows(rows: Iterable[Any], path: Path) -> None:
    with open_text(path) as file:
        file.writelines(map(json_line, rows))
