"""Parquet files, whose rows have the same keys as those of JSON Lines."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from seqloom.data.files import DataFile, reading_from
from seqloom.data.formats.rows import read_row
from seqloom.data.formats.tables import Row, Table
from seqloom.data.limits import LONGEST_RECORD, check_expansion, too_long
from seqloom.errors import InputError, cause_of, require_extra

_BATCH_ROWS = 256


def open_parquet(file: DataFile) -> Table:
    with ExitStack() as stack:
        source = open_source(file, stack)
        schema = source.schema_arrow
        return Table(schema.names, _rows(source, file, stack.pop_all()), style={"schema": schema})


def open_source(file: DataFile, stack: ExitStack) -> Any:
    require_extra("Reading Parquet", "parquet", ["pyarrow"])
    from pyarrow.parquet import ParquetFile

    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with library_errors(file):
        source = ParquetFile(binary, buffer_size=2**20)
        _, metadata = source.schema_arrow, source.metadata  # either may be damaged
    expanded = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    stored = file.path.stat().st_size
    check_expansion(file.name, stored=stored, expanded=expanded, advice="save it without compression")
    return source


@contextmanager
def library_errors(file: DataFile) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"{file.name}: cannot read this as Parquet ({cause_of(error)}). Export or copy it again."
        ) from error


def _rows(source: Any, file: DataFile, stack: ExitStack) -> Iterator[Row]:
    with stack, library_errors(file):
        batches, total = source.iter_batches(_BATCH_ROWS, use_threads=False), source.metadata.num_rows
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            file.share_read = number / total
            if example := read_row(row, place := f"{file.name}:{number}", file):
                if len(example.text) > LONGEST_RECORD:
                    raise too_long(place)
                yield Row(example, list(row.values()))
    if not file.reading.label_names:
        file.reading = replace(file.reading, label_names=_class_names(source, file.recognised.get("label", "")))


def _class_names(source: Any, column: str) -> list[str]:
    """The datasets library stores classes as numbers, and their names beside the schema."""
    try:
        feature = json.loads(source.schema_arrow.metadata[b"huggingface"])["info"]["features"][column]
        feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        return list(feature["names"])
    except (LookupError, TypeError, ValueError):
        return []
