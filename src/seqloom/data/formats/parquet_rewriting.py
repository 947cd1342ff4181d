"""Rewriting a Parquet file, a batch of rows at a time."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from seqloom.data.formats.parquet import batches_of, open_source, reading_parquet
from seqloom.data.records.fields import as_text, find_texts
from seqloom.data.records.rewriting import Cell, Columns, Record, Rewriter, column_of
from seqloom.errors import InputError, offer

_NULL = "null"
_STRINGS = ("string", "string_view", "null")


class ParquetRewriter(Rewriter):
    name = "parquet"
    can_print = False
    drops_rows = True

    def read(self) -> Iterator[Record]:
        with ExitStack() as stack:
            source = open_source(self.file, stack)
            names, number, total = source.schema_arrow.names, 0, source.metadata.num_rows
            self._columns = columns = self._sorted(source.schema_arrow)
            self._schema, self._options = self._new_schema(source.schema_arrow), _options(source)
            wanted = self.positions(names, self.file.name) | columns.dropped
            id = columns.kept.get("id")
            with reading_parquet(self.file):
                for batch in batches_of(source, self.file, stack):
                    size = 3 * batch.nbytes // max(len(batch), 1)  # in Arrow, in Python, and as text
                    for index, values in enumerate(zip(*map(_values, batch.columns), strict=True)):
                        number += 1
                        self.file.share_read = number / total
                        self.sample((name, as_text(values[at])) for name, at in columns.kept.items())
                        yield Record(
                            f"{self.file.name}:{number}",
                            {
                                key: Cell(as_text(values[at]), _NULL if values[at] is None else None)
                                for key, at in columns.rewritten.items()
                            },
                            (batch, index),
                            rest=[str(values[at]) for at in columns.kept.values()],
                            fields={column: as_text(values[at]) for column, at in wanted.items()},
                            id=None if id is None else as_text(values[id]),
                            other_size=size,
                        )

    def _sorted(self, schema: Any) -> Columns:
        name, reading, has_rules = self.file.name, self.wanted.reading, self.wanted.rules is not None
        if not (keys := [] if has_rules else find_texts(schema.names, reading, name)) and not has_rules:
            missing = next((each for each in reading.text_columns if each not in schema.names), "text")
            raise InputError(
                f"{name}: has no column '{missing}'. Name it with --text-column. {offer(missing, schema.names)}"
            )
        if twice := next((key for key in keys if schema.names.count(key) > 1), None):
            raise InputError(f"{name}: two columns are called '{twice}'. Rename one of them.")
        columns = self.sort_columns(schema.names, map(schema.names.index, keys), name)
        for key, at in columns.rewritten.items():
            kind = schema.field(at).type
            if not _is_text(kind) and (not has_rules or kind.num_fields or "binary" in str(kind)):
                raise InputError(f"{name}: the column '{key}' holds {kind}, not text. Cast it to strings, or drop it.")
        # Vaults hold the texts in the order that they were named.
        return columns._replace(rewritten={key: columns.rewritten[key] for key in keys} or columns.rewritten)

    def _new_schema(self, schema: Any) -> Any:
        """Without its metadata, where a program may have kept anything, but for the types that pandas needs."""
        import pyarrow

        fields = [_without_metadata(field) for field in schema]
        for key, at in self._columns.rewritten.items():
            rule = self.rule_of(column_of(key), self.file.name)
            if not _is_text(fields[at].type):
                new_type = {"typed": fields[at].type, "year": pyarrow.int32()}.get(rule, pyarrow.string())
                fields[at] = fields[at].with_type(new_type).with_nullable(True)
        new = pyarrow.schema(field for at, field in enumerate(fields) if at not in self._columns.dropped.values())
        metadata = dict(schema.metadata or {})
        pandas = metadata.pop(b"pandas", None)
        self.dropped["entry of Parquet metadata"] += len(metadata) + sum(len(each.metadata or ()) for each in schema)
        with suppress(ValueError, TypeError, LookupError):
            described = {key: json.loads(pandas)[key] for key in ("index_columns", "column_indexes", "columns")}
            return new.with_metadata({"pandas": json.dumps(described)}) if new.types == schema.types else new
        return new

    def lossy_copies(self, out: Path) -> list[tuple[Path, Path]]:
        return [(self.file.path, out)] if self.dropped.total() else super().lossy_copies(out)

    def as_given(self, record: Record) -> Any:
        batch, index = record.own
        return {
            name: _values(column.slice(index, 1))[0]
            for name, column in zip(batch.schema.names, batch.columns, strict=True)
        }

    def write(self, records: Iterable[Record], out: Path | None) -> None:
        with ExitStack() as stack:
            groups = (list(own) for _, own in groupby(records, key=lambda record: id(record.own[0])))
            own = next(groups, [])  # which shows the schema
            from pyarrow.parquet import ParquetWriter

            writer = stack.enter_context(ParquetWriter(str(out), self._schema, **self._options))
            while own:
                for batch in self._batches(own):
                    writer.write_batch(batch)
                own = next(groups, [])

    def _batches(self, records: list[Record]) -> Iterator[Any]:
        """One, unless a categorical column now has more values than its indices can count."""
        import pyarrow

        batch = records[0].own[0]
        if len(records) < len(batch):
            batch = pyarrow.concat_batches([batch.slice(record.own[1], 1) for record in records])
        columns = dict(enumerate(batch.columns))
        for at in self._columns.dropped.values():
            del columns[at]
        for key, at in self._columns.rewritten.items():
            texts = [None if stored == _NULL else text for text, stored in (each.cells[key] for each in records)]
            kind = self._schema.field(list(columns).index(at)).type
            if hasattr(kind, "index_type") and len(set(texts)) >= 2 ** (kind.index_type.bit_width - 1):
                yield from self._batches(records[: len(records) // 2])
                yield from self._batches(records[len(records) // 2 :])
                return
            columns[at] = _array(texts, kind)
        yield pyarrow.record_batch(
            [column.cast(field.type) for column, field in zip(columns.values(), self._schema, strict=True)],
            schema=self._schema,
        )


def _array(texts: list[str | None], kind: Any) -> Any:
    import pyarrow

    if hasattr(kind, "index_type"):
        return _array(texts, kind.value_type).dictionary_encode().cast(kind)
    if _is_text(kind):
        return pyarrow.array(texts, kind)
    return pyarrow.array([text or None for text in texts], pyarrow.string()).cast(kind)


def _is_text(kind: Any) -> bool:
    return str(kind.value_type if hasattr(kind, "index_type") else kind).removeprefix("large_") in _STRINGS


def _without_metadata(field: Any) -> Any:
    import pyarrow

    kind = field.type
    if pyarrow.types.is_struct(kind):
        kind = pyarrow.struct(map(_without_metadata, kind))
    elif pyarrow.types.is_list(kind):
        kind = pyarrow.list_(_without_metadata(kind.value_field))
    return pyarrow.field(field.name, kind, field.nullable)


def _options(source: Any) -> dict[str, Any]:
    metadata = source.metadata
    packing = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "NONE"
    types = {(column.physical_type, column.logical_type.type) for column in source.schema}
    return {
        "compression": packing.replace("UNCOMPRESSED", "NONE"),
        "use_deprecated_int96_timestamps": ("INT96", "NONE") in types and ("INT64", "TIMESTAMP") not in types,
    }


def _values(column: Any) -> list[Any]:
    """Python's times are coarser than Arrow's, and would be refused."""
    return (column.cast("string") if "[ns" in str(column.type) and not column.type.num_fields else column).to_pylist()
