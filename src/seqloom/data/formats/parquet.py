"""Parquet, whose rows have the same keys as those of JSON Lines."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from seqloom.data.records.fields import as_text, find_texts
from seqloom.data.records.rewriting import Cell, Record, Rewriter
from seqloom.data.records.rows import read_row
from seqloom.data.records.tables import Row, Sheet, Table, size_of
from seqloom.errors import InputError, cause_of, offer, require_extra
from seqloom.io.files import DataFile, reading_from
from seqloom.io.limits import LONGEST_RECORD, check_expansion, too_long
from seqloom.io.output import encodable

_MOST_ROWS, _MOST_BYTES = 8192, 2**23
"""In a batch or a row group that is held in memory."""
_MOST_MEASURED = 2**25
_NULL = "null"
_STRINGS = ("string", "string_view", "null")


def open_parquet(file: DataFile) -> Table:
    with ExitStack() as stack:
        source = _open(file, stack)
        schema, batches = source.schema_arrow, _batches(source, file, stack)
        return Table(schema.names, _rows(source, batches, file, stack.pop_all()), style={"schema": schema})


def _open(file: DataFile, stack: ExitStack, **options: Any) -> Any:
    require_extra("Reading Parquet", "parquet", ["pyarrow"])
    from pyarrow.parquet import ParquetFile

    with reading_from(file.name):
        binary = stack.enter_context(file.path.open("rb"))
    with _library(file):
        source = ParquetFile(binary, buffer_size=2**20, pre_buffer=False, **options)
        _ = source.schema_arrow, source.metadata  # either may be damaged
    return source


def _batches(source: Any, file: DataFile, stack: ExitStack) -> Iterator[Any]:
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
    with _library(file):
        strings = [column.path for column in source.schema if column.physical_type == "BYTE_ARRAY"]
        coded = _open(file, stack, read_dictionary=strings)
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

    if types.is_dictionary(column.type):
        return compute.sum(compute.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    if types.is_struct(column.type):
        return sum(map(_decoded_size, column.flatten()))
    return _decoded_size(column.values) if types.is_nested(column.type) else 0


@contextmanager
def _library(file: DataFile) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except (ArrowException, OSError, UnicodeError, OverflowError) as error:
        raise InputError(
            f"{file.name}: cannot read this as Parquet ({cause_of(error)}). Export or copy it again."
        ) from error


def _rows(source: Any, batches: Iterator[Any], file: DataFile, stack: ExitStack) -> Iterator[Row]:
    with stack, _library(file):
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


class ParquetRewriter(Rewriter):
    """A batch of rows at a time, under the same schema."""

    name = "parquet"
    can_print = False
    drops_rows = True

    def read(self) -> Iterator[Record]:
        with ExitStack() as stack:
            source = _open(self.file, stack)
            names, number, total = source.schema_arrow.names, 0, source.metadata.num_rows
            keys, wanted = self._text_columns(source.schema_arrow), self.positions(names, self.file.name)
            self.note_columns(name for name in names if name not in keys)
            with _library(self.file):
                for batch in _batches(source, self.file, stack):
                    size = 3 * batch.nbytes // max(len(batch), 1)  # in Arrow, in Python, and as text
                    for index, values in enumerate(zip(*map(_values, batch.columns), strict=True)):
                        row, number = dict(zip(names, values, strict=True)), number + 1
                        self.file.share_read = number / total
                        yield Record(
                            f"{self.file.name}:{number}",
                            {key: Cell(row[key] or "", _NULL if row[key] is None else None) for key in keys},
                            (batch, index),
                            rest=[str(value) for name, value in row.items() if name not in keys],
                            fields={column: as_text(values[at]) for column, at in wanted.items()},
                            id=as_text(row["id"]) if "id" in row and "id" not in keys else None,
                            other_size=size,
                        )

    def _text_columns(self, schema: Any) -> list[str]:
        name, reading = self.file.name, self.wanted.reading
        if not (keys := find_texts(schema.names, reading, name)):
            missing = next((each for each in reading.text_columns if each not in schema.names), "text")
            raise InputError(
                f"{name}: has no column '{missing}'. Name it with --text-column. {offer(missing, schema.names)}"
            )
        for key in keys:
            if schema.names.count(key) > 1:
                raise InputError(f"{name}: two columns are called '{key}'. Rename one of them.")
            kind = schema.field(key).type
            if str(kind.value_type if hasattr(kind, "index_type") else kind).removeprefix("large_") not in _STRINGS:
                raise InputError(f"{name}: the column '{key}' holds {kind}, not text. Cast it to strings, or drop it.")
        return keys

    def as_given(self, record: Record) -> Any:
        batch, index = record.own
        return {
            name: _values(column.slice(index, 1))[0]
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        }

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        with ExitStack() as stack:
            source = _open(self.file, stack)
            schema, metadata = source.schema_arrow, source.metadata
            packing = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "NONE"
            import pyarrow
            from pyarrow.parquet import ParquetWriter

            writer = stack.enter_context(
                ParquetWriter(str(out), schema, compression=packing.replace("UNCOMPRESSED", "NONE"))
            )
            for _, group in groupby(records, key=lambda record: id(record.own[0])):
                own = list(group)
                batch = own[0].own[0]
                if len(own) < len(batch):
                    batch = pyarrow.concat_batches([batch.slice(record.own[1], 1) for record in own])
                columns = batch.columns
                for key in own[0].cells:
                    cells, at = (record.cells[key] for record in own), schema.names.index(key)
                    texts = [None if stored == _NULL else text for text, stored in cells]
                    columns[at] = pyarrow.array(texts, schema.field(at).type)
                writer.write_batch(pyarrow.record_batch(columns, schema=schema))


def _values(column: Any) -> list[Any]:
    """Python's times are coarser than Arrow's, and would be refused."""
    return (column.cast("string") if "[ns" in str(column.type) and not column.type.num_fields else column).to_pylist()
