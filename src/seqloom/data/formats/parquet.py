"""Parquet, whose rows have the same keys as those of JSON Lines."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seqloom.data.records.fields import as_text
from seqloom.data.records.rows import read_row
from seqloom.data.records.tables import Row, Sheet, Table, size_of
from seqloom.errors import InputError, cause_of, require_extra
from seqloom.io.files import DataFile, reading_from
from seqloom.io.limits import LONGEST_RECORD, check_expansion, too_long
from seqloom.io.output import encodable

_MOST_ROWS, _MOST_BYTES = 8192, 2**23
"""In a batch or a row group that is held in memory."""
_MOST_MEASURED = 2**25


def open_parquet(file: DataFile) -> Table:
    with ExitStack() as stack:
        source = open_source(file, stack)
        schema, batches = source.schema_arrow, batches_of(source, file, stack)
        return Table(schema.names, _rows(source, batches, file, stack.pop_all()), style={"schema": schema})


def open_source(file: DataFile, stack: ExitStack, **options: Any) -> Any:
    require_extra("Reading Parquet", "parquet", ["pyarrow"])
    from pyarrow.parquet import ParquetFile

    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with reading_parquet(file):
        source = ParquetFile(binary, buffer_size=2**20, pre_buffer=False, **options)
        _ = source.schema_arrow, source.metadata  # either may be damaged
        if _overflows_nanoseconds(binary, source):
            return ParquetFile(binary, buffer_size=2**20, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)
    return source


def _overflows_nanoseconds(binary: Any, source: Any) -> bool:
    """Arrow reads an INT96 time as nanoseconds, which end in 2262. Databases write the year 9999 for "never"."""
    if not (columns := [column.path for column in source.schema if column.physical_type == "INT96"]):
        return False
    from pyarrow import compute
    from pyarrow.parquet import ParquetFile

    batches = ParquetFile(binary, coerce_int96_timestamp_unit="ms").iter_batches(columns=columns, use_threads=False)
    times = (leaf.cast("int64") for batch in batches for column in batch.columns for leaf in _leaves(column))
    return any((compute.max(compute.abs(each)).as_py() or 0) >= 2**63 // 10**6 for each in times)


def _leaves(column: Any) -> Iterator[Any]:
    from pyarrow import types

    if types.is_struct(column.type):
        yield from (leaf for child in column.flatten() for leaf in _leaves(child))
    else:
        yield from _leaves(column.values) if types.is_nested(column.type) else [column]


def batches_of(source: Any, file: DataFile, stack: ExitStack) -> Iterator[Any]:
    """Each takes little memory, however wide the rows are. A file that unpacks to too much is refused at once."""
    groups = [source.metadata.row_group(at) for at in range(source.num_row_groups)]
    sizes = [group.total_byte_size for group in groups]
    check = partial(
        check_expansion,
        file.name,
        stored=file.path.stat().st_size,
        advice="save it without compression or dictionaries",
    )
    check(expanded=sum(sizes))
    with reading_parquet(file):
        strings = [column.path for column in source.schema if column.physical_type == "BYTE_ARRAY"]
        coded = open_source(file, stack, read_dictionary=strings)
        for at, group in enumerate(groups):
            # A dictionary holds each value once, whatever the rows come to. A large column is mostly not in one.
            columns = (group.column(nth) for nth in range(group.num_columns))
            small = [
                each.path_in_schema
                for each in columns
                if each.path_in_schema in strings
                and each.has_dictionary_page
                and each.total_uncompressed_size < _MOST_MEASURED
            ]
            for path in small:
                for batch in coded.iter_batches(2**20, [at], [path], use_threads=False):
                    sizes[at] += sum(map(_decoded_size, batch.columns))
                    check(expanded=sum(sizes))
    counts = (
        max(min(_MOST_BYTES * group.num_rows // max(size, 1), _MOST_ROWS), 1)
        for group, size in zip(groups, sizes, strict=True)
    )
    return (batch for at, rows in enumerate(counts) for batch in source.iter_batches(rows, [at], use_threads=False))


def _decoded_size(column: Any) -> int:
    from pyarrow import compute, types

    coded = (leaf for leaf in _leaves(column) if types.is_dictionary(leaf.type))
    return sum(compute.sum(compute.binary_length(leaf.dictionary).take(leaf.indices)).as_py() or 0 for leaf in coded)


@contextmanager
def reading_parquet(file: DataFile) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"{file.name}: cannot read this as Parquet ({cause_of(error)}). Export or copy it again."
        ) from error


def _rows(source: Any, batches: Iterator[Any], file: DataFile, stack: ExitStack) -> Iterator[Row]:
    with stack, reading_parquet(file):
        total = source.metadata.num_rows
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


def write_parquet(sheet: Sheet, path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    if len(set(sheet.columns)) < len(sheet.columns):
        raise InputError(f"{path.name}: Parquet needs a name of its own for each column. Rename them, or write CSV.")
    typed = sheet.style.get("schema")
    fields = list(typed or (pyarrow.field(encodable(name), pyarrow.string()) for name in sheet.given))
    fields += [
        pyarrow.field(name, pyarrow.float64() if kind is float else pyarrow.string())
        for name, kind in sheet.added.items()
    ]
    schema, rows = pyarrow.schema(fields, metadata=typed and typed.metadata), iter(sheet.rows)
    with ParquetWriter(path, schema) as writer:
        while group := _next_group(rows):
            columns = [
                [
                    value if value is None or each.type != pyarrow.string() else encodable(as_text(value))
                    for value in values
                ]
                for each, values in zip(fields, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pyarrow.table(columns, schema=schema))


def _next_group(rows: Iterator[Sequence[Any]]) -> list[Sequence[Any]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += size_of(row)
        if len(group) >= _MOST_ROWS or size >= _MOST_BYTES:
            break
    return group
