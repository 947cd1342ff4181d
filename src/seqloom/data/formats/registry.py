"""Every format, and what can be done with it. A new one is a file beside this, and a row in `FORMATS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seqloom.data.corpus import Corpus
from seqloom.data.example import Example
from seqloom.data.formats import brat, conll, delimited, documents, excel, folders, jsonl, label_studio, parquet, plain
from seqloom.data.formats.excel_rewriting import ExcelRewriter
from seqloom.data.formats.json_rewriting import JsonRewriter
from seqloom.data.formats.parquet_rewriting import ParquetRewriter
from seqloom.data.records.rewriting import Rewriter
from seqloom.data.records.tables import Sheet, Table
from seqloom.errors import InputError, offer
from seqloom.io.files import suffix_of


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[..., Iterator[Example] | Table] | None = None
    """None for one that can only be redacted."""
    tasks: tuple[str, ...] = ()
    """Those that it holds labels for, the usual one first."""
    other_names: tuple[str, ...] = ()
    family: str = ""
    """The format whose reader it shares, and that `check` reports."""
    write_examples: Callable[[Corpus], Iterator[str]] | None = None
    write_table: Callable[[Sheet, Path], None] | None = None
    rewriter: type[Rewriter] | None = None
    is_stream: bool = True
    """Whether it can be piped and gzipped."""
    has_rows: bool = False
    """Whether a bad row can be left out, and a folder of such files is one table."""


_BOTH, _CLASSES_FIRST = ("tag", "classify"), ("classify", "tag")
_csv = partial(Format, write_table=delimited.write_delimited, rewriter=delimited.DelimitedRewriter, has_rows=True)
_json = partial(Format, read=jsonl.read_json, tasks=_BOTH, rewriter=JsonRewriter)

# fmt: off
FORMATS = (
    Format("conll", (".conll", ".conllu", ".iob", ".bio", ".bioes", ".bmes"), conll.read_columns, ("tag",), ("conllu",),
           write_examples=conll.write_conll),
    Format("uner", (".iob2",), conll.read_columns, ("tag",), family="conll",
           write_examples=partial(conll.write_conll, universal=True)),
    _json("jsonl", (".jsonl", ".ndjson"), other_names=("ndjson", "json", "doccano", "prodigy", "huggingface"),
          write_examples=jsonl.write_json_lines, has_rows=True),
    _json("label-studio", (".json",), family="jsonl", write_examples=label_studio.write_label_studio),
    _csv("csv", (".csv",), delimited.open_delimited, _CLASSES_FIRST),
    _csv("tsv", (".tsv",), delimited.open_delimited, _BOTH, family="csv"),
    Format("excel", (".xlsx", ".xlsm", ".xls"), excel.open_excel, _CLASSES_FIRST, ("xlsx",),
           write_table=excel.write_excel, rewriter=ExcelRewriter, is_stream=False),
    Format("parquet", (".parquet", ".pq"), parquet.open_parquet, _BOTH,
           write_table=parquet.write_parquet, rewriter=ParquetRewriter, is_stream=False, has_rows=True),
    Format("brat", (".ann",), brat.read_brat, ("tag",), is_stream=False),
    Format("folders", (), lambda folder: folders.read_folders(folder, BY_SUFFIX), ("classify",), is_stream=False,
           has_rows=True),
    Format("fasttext", (), plain.read_fasttext, ("classify",), has_rows=True),
    Format("lines", (), plain.read_text, family="text", rewriter=plain.LinesRewriter, has_rows=True),
    # Read, this is a text a line. Rewritten, the file is one document, so that a name goes from all of it.
    Format("text", (), plain.read_text, rewriter=plain.TextFileRewriter, has_rows=True),
    Format("hl7", (".hl7", ".er7"), rewriter=documents.Hl7Rewriter),
    Format("fhir", (), rewriter=documents.FhirRewriter),
    Format("xml", (".xml", ".cda", ".ccd", ".ccda"), other_names=("cda",), rewriter=documents.XmlRewriter),
    Format("docx", (".docx", ".docm", ".dotx"), rewriter=documents.DocxRewriter, is_stream=False),
    Format("rtf", (".rtf",), rewriter=documents.RtfRewriter),
    Format("html", (".html", ".htm", ".xhtml"), rewriter=documents.HtmlRewriter),
    Format("pdf", (".pdf",), rewriter=documents.PdfRewriter),
)
# fmt: on
BY_NAME = {name: format for format in FORMATS for name in (format.name, *format.other_names)}
BY_SUFFIX: dict[str, Format] = {suffix: format for format in FORMATS if format.read for suffix in format.suffixes}
DOCUMENTS_BY_SUFFIX = {suffix: format for format in FORMATS if not format.read for suffix in format.suffixes}


def named(name: str, flag: str = "--format") -> Format:
    if name.lower() not in BY_NAME:
        raise InputError(f"{flag}: '{name}' is not a format. {offer(name, BY_NAME)}")
    return BY_NAME[name.lower()]


def by_suffix(path: Path) -> Format | None:
    return BY_SUFFIX.get(suffix_of(path))


def names_that(can: Callable[[Format], object]) -> str:
    """For a message."""
    return ", ".join(format.name for format in FORMATS if can(format))
