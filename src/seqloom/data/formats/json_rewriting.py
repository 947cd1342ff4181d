"""Rewriting JSON and JSON Lines. A new text is spliced into its row, so every other byte stays."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from seqloom.data.records.draft import edited
from seqloom.data.records.fields import as_text, find_texts, fold, plain_path
from seqloom.data.records.json_values import is_spread, line_value
from seqloom.data.records.rewriting import APART, TYPED, Cell, Record, TextRewriter, column_of
from seqloom.errors import InputError, offer

_PUNCTUATION = re.compile(r"[\s\ufeff]*[{\[:,]\s*(?=[^\s\]}])")
_NUMBER = re.compile(r"(?:[1-9][0-9]*)?")
_DECODER = json.JSONDecoder()
_MOST_NAMED = 100


class _Member(NamedTuple):
    key: str
    value: Any
    key_start: int
    start: int
    end: int


class _Leaf(NamedTuple):
    path: str
    value: Any
    start: int
    end: int


class JsonRewriter(TextRewriter):
    """A row is a line, an item of the list at the top, or else the whole file."""

    name = "jsonl"
    drops_rows = True

    def read(self) -> Iterator[Record]:
        self._paths = {plain_path(path): path for path in (*self.wanted.reading.text_columns, *self.wanted.columns)}
        self._unmet, self._met = dict(self._paths), dict[str, None]()
        self._texts = list(map(plain_path, self.wanted.reading.text_columns))
        yield from self._spread() if is_spread(self.file) else self.by_line(self._line)
        if self._unmet and self._met:
            missing = next(iter(self._unmet.values()))
            raise InputError(f"{self.file.name}: no row has '{missing}'. {offer(missing, self._met)}")

    def _line(self, place: str, line: str) -> Record:
        return (
            Record(place, {}, (line, [], [])) if line.isspace() else self._record(place, line, line_value(line, place))
        )

    def _spread(self) -> Iterator[Record]:
        name, at = self.file.name, 0
        if self.file.reject:
            raise InputError(f"{name}: --rejects needs each row on a line of its own. Save it as JSON Lines.")
        if not isinstance(whole := line_value(text := self.file.whole(), name), list):
            yield self._record(name, text, whole)
            return
        for number, item in enumerate(_members(text, 0), 1):
            yield Record(name, {}, (text[at : item.start], [], []))
            yield self._record(f"{name}: item {number}", text[item.start : (at := item.end)], item.value)
        yield Record(name, {}, (text[at:], [], []))

    def _record(self, place: str, text: str, row: Any) -> Record:
        if not isinstance(row, dict):
            raise InputError(f'{place}: found {type(row).__name__}, expected an object such as {{"text": "..."}}.')
        flat = {fold(key) for key, value in row.items() if not isinstance(value, list | dict)}
        is_nested = any(fold(given) not in flat and _leads_inside(path, row) for path, given in self._paths.items())
        if self.wanted.rules is not None or is_nested:
            return self._nested(place, text, row)
        self._unmet.clear()
        names, reading = list(row), self.wanted.reading
        if not (keys := find_texts(names, reading, place)):
            missing = next((name for name in reading.text_columns if name not in row), "text")
            advice = offer(missing, dict.fromkeys(leaf.path for leaf in _leaves(text, 0, ""))) if names else ""
            raise InputError(f"{place}: the row has no '{missing}'. Name its key with --text-column. {advice}")
        if odd := next((key for key in keys if isinstance(row[key], list | dict)), None):
            raise InputError(
                f"{place}: '{odd}' holds {type(row[odd]).__name__}. To scan all of it, name it with --text-column."
            )
        members = [each for each in _members(text, 0) if each.key in keys]
        if len(members) > len(set(keys)):
            raise InputError(f"{place}: the text's key stands twice in this row. Keep one.")
        rest = {name: value for name, value in row.items() if name not in keys}
        self._note(rest.items())
        return Record(
            place,
            {each.key: Cell(as_text(each.value), text[each.start : each.end]) for each in members},
            (text, [(each.start, each.end) for each in members], []),
            rest=rest,
            fields={column: as_text(row[names[at]]) for column, at in self.positions(names, place).items()},
            id=rest.get("id"),
            other_size=len(text),
        )

    def _nested(self, place: str, text: str, row: dict[str, Any]) -> Record:
        leaves, rules = list(_leaves(text, 0, "")), self.wanted.rules
        texts = self._texts or (
            [] if rules is not None else list(map(fold, find_texts(list(row), self.wanted.reading, place)))
        )
        if not texts and rules is None:
            raise InputError(f"{place}: the row has no 'text'. Name its key, or its path, with --text-column.")
        extents, kept = list[tuple[int, int]](), list[tuple[str, Any]]()
        record = Record(place, {}, rest=kept, fields=dict.fromkeys(self.wanted.columns, ""), other_size=len(text))
        for path, value, start, end in leaves:
            around = list(_outwards(fold(path)))
            ruled = next((each for each in around if each in (rules or ())), path)
            rule = "text" if not rules and any(each in texts for each in around) else self.rule_of(ruled, place)
            columns = [each for each in self.wanted.columns if plain_path(each) in around] + [ruled] * (rule == "drop")
            for column in columns:
                record.fields[column] = APART.join(filter(None, [record.fields.get(column), as_text(value)]))
            if rule == "keep":
                kept.append((path, value))
            elif rule != "drop":
                record.cells[f"{ruled}{APART}{len(extents)}"] = Cell(as_text(value), text[start:end])
                extents.append((start, end))
                self.rewritten[ruled] = None
            for each in around:
                self._unmet.pop(each, None)
            self._met |= {path: None} if len(self._met) < _MOST_NAMED else {}
        self._note(kept)
        record.own, record.id = (text, extents, list(self._cuts(text, 0, "")) if rules else []), dict(kept).get("id")
        return record

    def _cuts(self, text: str, start: int, path: str) -> Iterator[tuple[int, int, str]]:
        """The members that are dropped, each with one comma."""
        members = list(_members(text, start))
        paths = [_joined(path, each.key) for each in members]
        gone = [(self.wanted.rules or {}).get(fold(each)) == "drop" for each in paths]
        for at, member in enumerate(members):
            if not gone[at] and isinstance(member.value, list | dict):
                yield from self._cuts(text, member.start, paths[at])
            elif gone[at] and not all(gone[at:]):
                yield member.key_start, members[at + 1].key_start, ""
            elif gone[at]:
                yield members[at - 1].end if at else member.key_start, member.end, ""

    def _note(self, kept: Iterable[tuple[str, Any]]) -> None:
        if len(self.unscanned) < _MOST_NAMED:
            self.note_columns(name for name, _ in kept)
        self.sample((name, as_text(value)) for name, value in kept)

    def written(self, records: Iterable[Record]) -> Iterator[str]:
        for record in records:
            (text, extents, cuts), edits = record.own, []
            for (key, (new, stored)), (start, end) in zip(record.cells.items(), extents, strict=True):
                is_number = (
                    not stored
                    and text[start] != '"'
                    and _NUMBER.fullmatch(new)
                    and self.rule_of(column_of(key), record.place) in TYPED
                )
                written = stored or (
                    new or "null" if is_number else json.dumps(new, ensure_ascii=text[start:end].isascii())
                )
                edits.append(
                    (start, end, written.encode(errors="backslashreplace").decode())
                )  # a lone surrogate stays escaped
            yield edited(text, [*edits, *cuts])


def _leads_inside(path: str, row: dict[str, Any]) -> bool:
    return "." in path or any(fold(key) == path for key in row)


def _outwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition(".")[0]


def _joined(path: str, key: str) -> str:
    return f"{path}.{key}" if path and key else path or key


def _members(text: str, at: int) -> Iterator[_Member]:
    """Those of the valid object or list that begins here. An item of a list has an empty key."""
    is_object = re.compile(r"[\s\ufeff]*\{").match(text, at)
    while before := _PUNCTUATION.match(text, at):
        key, start = "", before.end()
        if is_object:
            key, at = _DECODER.raw_decode(text, start)
            start = _PUNCTUATION.match(text, at).end()  # type: ignore[union-attr]
        value, at = _DECODER.raw_decode(text, start)
        yield _Member(key, value, before.end(), start, at)


def _leaves(text: str, at: int, path: str) -> Iterator[_Leaf]:
    for key, value, _, start, end in _members(text, at):
        if isinstance(value, list | dict):
            yield from _leaves(text, start, _joined(path, key))
        else:
            yield _Leaf(_joined(path, key), value, start, end)
