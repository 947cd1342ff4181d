"""Parquet, a batch of rows at a time, under the same schema."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import Any

from seqloom.data.formats.fields import as_text, find_texts
from seqloom.data.formats.parquet import library_errors, open_source
from seqloom.errors import InputError, offer
from seqloom.redact.files.records import Cell, Container, Record

_BATCH_ROWS = 8192
_NULL = "null"
_STRINGS = ("string", "string_view", "null")


class Parquet(Container):
    name = "parquet"
    suffixes = (".parquet", ".pq")
    is_binary = True
    drops_rows = True

    def read(self) -> Iterator[Record]:
        with ExitStack() as stack:
            source = open_source(self.file, stack)
            names, number, total = source.schema_arrow.names, 0, source.metadata.num_rows
            keys, wanted = self._text_columns(source.schema_arrow), self.positions(names, self.file.name)
            self.note_columns(name for name in names if name not in keys)
            with library_errors(self.file):
                for batch in source.iter_batches(_BATCH_ROWS, use_threads=False):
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
            source = open_source(self.file, stack)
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
