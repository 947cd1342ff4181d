"""The places in a workbook, other than its rows, that may hold a name or a copy of one."""

import io
import re
from collections.abc import Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from seqloom.data.records.draft import Draft, Form, Put, Run, without_brackets

_STRING = re.compile(r'"((?:[^"]|"")*)"')
_OTHER_WORKBOOK = re.compile(r"\[\d+\][^\[\]]*!|\[[^\]]*\.xl\w+\]")
_PRINT_CODE = re.compile(r'(&(?:"[^"]*"|K\w{6}|\d+ ?|[A-Z]))')
_CACHES = ("numCache", "strCache", "multiLvlStrCache", "sortState", "scenarios")
_TEXTS = {"t", "v", "prompt", "promptTitle", "error", "errorTitle", "text", "comment", "description", "totalsRowLabel"}
_FORMULAS = {"f", "formula", "formula1", "formula2", "attr_text"}
_LONGEST_TITLE = 31


def scan_titles(cells: Iterable[Any], draft: Draft) -> None:
    """One row above a header."""
    runs = []
    for cell in cells:
        if cell.data_type != "f":
            text = str(cell.value.date() if isinstance(cell.value, datetime) else cell.value)
            runs += [Run(text, partial(_put_text, cell)), Run("\t")]
    draft.passage(runs[:-1], "title")


def _put_text(cell: Any, new: str) -> None:
    cell.value, cell.data_type = new, "s"


def scan_besides_cells(book: Any, draft: Draft) -> None:
    _Workbook(book, draft).scan()


class _Workbook:
    def __init__(self, book: Any, draft: Draft) -> None:
        self._book, self._draft = book, draft
        self._formulas: list[tuple[list[str], Put]] = []
        self._renamed: dict[str, str] = {}
        """Sheets, tables and defined names, which formulas refer to."""

    def scan(self) -> None:
        book, draft = self._book, self._draft
        for person in (book.properties.creator, book.properties.lastModifiedBy):
            draft.known.add(person or "", "PERSON")
        book.properties, book.custom_doc_props = type(book.properties)(creator=None), type(book.custom_doc_props)()
        draft.dropped["link to another workbook"] += len(book._external_links)  # noqa: SLF001
        book._external_links = []  # noqa: SLF001 - each holds a copy of the cells that it refers to
        self._defined_names(book.defined_names)
        for style in book._named_styles:  # noqa: SLF001
            draft.add(
                Form.CODE, "" if style.builtinId is not None else style.name, partial(setattr, style, "name"), "style"
            )
        formats = list(book._number_formats)  # noqa: SLF001
        for at, code in enumerate(formats):
            self._formula(code, partial(formats.__setitem__, at))
        for sheet in (*book.worksheets, *book.chartsheets):
            draft.text(sheet.title, partial(self._rename, sheet, "title"), "sheet name")
            self._print_headers(getattr(sheet, "HeaderFooter", None) or getattr(sheet, "headerFooter", None))
            self._search(sheet._charts)  # noqa: SLF001
        for sheet in book.worksheets:
            self._worksheet(sheet)
        draft.afterwards(self._write_formulas)
        draft.afterwards(lambda: book._number_formats.__setitem__(slice(None), formats))  # noqa: SLF001

    def _worksheet(self, sheet: Any) -> None:
        draft = self._draft
        sheet._images, sheet.legacy_drawing, sheet.scenarios = [], None, type(sheet.scenarios)()  # noqa: SLF001
        self._defined_names(sheet.defined_names)
        for table in sheet.tables.values():
            draft.text(table.displayName, partial(self._rename, table, "displayName"), "table name")
            draft.afterwards(lambda table=table: setattr(table, "name", table.displayName))  # type: ignore[misc]
        rules = [rule for each in sheet.conditional_formatting for rule in each.rules]
        self._search([sheet.auto_filter, *sheet.tables.values(), *sheet.data_validations.dataValidation, *rules])
        for cell in sheet._cells.values():  # noqa: SLF001
            if cell.hyperlink:
                draft.dropped["link"] += 1
                cell.hyperlink = None
            if comment := cell.comment:
                draft.text(comment.text, partial(setattr, comment, "text"), "comment")
                draft.identifier("PERSON", comment.author or "", partial(setattr, comment, "author"), "author")
            if cell.data_type == "f":
                holder, key = (cell, "value") if isinstance(cell.value, str) else (cell.value, "text")
                self._formula(getattr(holder, key, None) or "", partial(setattr, holder, key))

    def _defined_names(self, names: Any) -> None:
        for defined in names.values():
            self._draft.text(defined.name, partial(self._rename, defined, "name"), "defined name")
        self._search(list(names.values()))

    def _print_headers(self, headers: Any) -> None:
        pages = [
            getattr(headers, f"{page}{end}", None) for page in ("odd", "even", "first") for end in ("Header", "Footer")
        ]
        for part in (getattr(page, side) for page in pages if page is not None for side in ("left", "center", "right")):
            pieces = _PRINT_CODE.split(part.text or "")
            self._draft.passage(
                [Run(pieces[at], partial(pieces.__setitem__, at)) for at in range(0, len(pieces), 2)], "print header"
            )
            self._draft.afterwards(lambda part=part, own=pieces: setattr(part, "text", "".join(own) or None))  # type: ignore[misc]

    def _search(self, holder: Any, seen: set[int] | None = None) -> None:
        """Through the objects of a chart, a filter or a rule, whose texts lie at any depth."""
        seen = set() if seen is None else seen
        if isinstance(holder, list | tuple):
            for each in holder:
                self._search(each, seen)
        elif hasattr(holder, "__attrs__") and id(holder) not in seen:
            seen.add(id(holder))
            for key, value in list(vars(holder).items()):
                put = partial(setattr, holder, key)
                if key in _CACHES or key == "filterColumn":  # each is a copy of some cells
                    put([] if key == "filterColumn" else None)
                elif key in _FORMULAS and isinstance(value, list):
                    for at, formula in enumerate(value):
                        self._formula(formula, partial(value.__setitem__, at))
                elif isinstance(value, str) and key in _FORMULAS:
                    self._formula(value, put)
                elif isinstance(value, str) and key in _TEXTS:
                    self._draft.text(value, put, "chart or rule")
                else:
                    self._search(value, seen)

    def _formula(self, formula: str, put: Put) -> None:
        pieces = _STRING.split(formula)
        if any(map(_OTHER_WORKBOOK.search, pieces[::2])) or re.match(r"(?i)=\s*HYPERLINK\(", formula):
            self._draft.dropped["link"] += 1
            pieces = ["=" * formula.startswith("=") + "#REF!"]
        for at in range(1, len(pieces), 2):
            self._draft.text(pieces[at], partial(pieces.__setitem__, at), "formula")
        self._formulas.append((pieces, put))

    def _rename(self, holder: Any, key: str, new: str) -> None:
        old, new = getattr(holder, key), without_brackets(new)
        name = re.sub(r"[^\w.]", "_", f"{new}_{len(self._renamed) + 1}")
        setattr(holder, key, new[:_LONGEST_TITLE] if key == "title" else name)
        self._renamed[old] = getattr(holder, key)

    def _write_formulas(self) -> None:
        def renamed(found: re.Match[str]) -> str:
            name = found[0].removesuffix("!").removeprefix("'").removesuffix("'").replace("''", "'")
            if name not in self._renamed:
                return found[0]
            new = self._renamed[name]
            return "'{}'!".format(new.replace("'", "''")) if found[0].endswith("!") else new

        for pieces, put in self._formulas:
            if self._renamed:
                pieces[::2] = [re.sub(r"'(?:[^']|'')*'!|[\w.]+!?", renamed, each) for each in pieces[::2]]
            if any(pieces):
                put('"'.join(pieces))


def drop_columns(sheet: Any, columns: list[int]) -> None:
    """Where something may refer to cells by their place, the columns are emptied and the others stay put."""
    cells, gone = sheet._cells, {at + 1 for at in columns}  # noqa: SLF001
    for key in [key for key in cells if key[1] in gone]:
        del cells[key]
    for table in sheet.tables.values() if columns else ():
        for at, column in enumerate(table.tableColumns, sheet[table.ref.partition(":")[0]].column):
            if at in gone:  # Excel wants a table's header as it says
                sheet.cell(sheet[table.ref.partition(":")[0]].row, at, column.name)
    if not columns or _is_referred_to(sheet):
        return
    moved = {(row, column - sum(at < column for at in gone)): cell for (row, column), cell in cells.items()}
    cells.clear()
    for (row, column), cell in moved.items():
        cell.column, cells[row, column] = column, cell


def _is_referred_to(sheet: Any) -> bool:
    book = sheet.parent
    rules = sheet.tables or sheet.merged_cells.ranges or sheet.conditional_formatting or sheet.data_validations.count
    others = any(
        each._charts or any(cell.data_type == "f" for cell in each._cells.values())  # noqa: SLF001
        for each in book.worksheets
    )
    return bool(rules or others or book.defined_names or book.chartsheets)


def save(book: Any, out: Path, *, has_macro_ending: bool) -> None:
    """Excel opens an .xlsm file only if it says that it is one, whether or not it has macros."""
    from openpyxl.xml.constants import XLSM, XLSX

    book.save(saved := io.BytesIO())
    with ZipFile(saved) as source, ZipFile(out, "w") as archive:
        for name in source.namelist():
            content = source.read(name)
            if has_macro_ending and name == "[Content_Types].xml":
                content = content.replace(XLSX.encode(), XLSM.encode())
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)
