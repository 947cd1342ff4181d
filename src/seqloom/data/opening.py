"""Which format a file is in, and opening it to read or to rewrite."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from seqloom.data.documents.signatures import format_by_signature, refusal
from seqloom.data.example import Example
from seqloom.data.formats.documents import FhirRewriter
from seqloom.data.formats.folders import FolderRewriter
from seqloom.data.formats.json_rewriting import JsonRewriter
from seqloom.data.formats.plain import FASTTEXT_LABEL
from seqloom.data.formats.registry import BY_NAME, DOCUMENTS_BY_SUFFIX, Format, by_suffix, named, names_that
from seqloom.data.records.rewriting import Rewriter, Wanted
from seqloom.data.records.tables import Table
from seqloom.errors import InputError
from seqloom.io.files import STANDARD_INPUT, DataFile, suffix_of
from seqloom.io.folders import files_in


def open_file(file: DataFile) -> Iterator[Example] | Table:
    format = named_format(file) or BY_NAME[_by_content(file)]
    if format.read is None:
        raise InputError(
            f"--format: {format.name} can only be redacted. Choose from: {names_that(lambda each: each.read)}."
        )
    if file.task == "tag" and format.name == "tsv":
        format = BY_NAME["conll"]
    name, tasks = format.family or format.name, format.tasks
    if file.task and file.task not in tasks:
        raise InputError(
            f"{file.name}: the {name} format holds no labels for '{file.task}', which reads "
            f"{names_that(lambda each: file.task in each.tasks)}. "
            + (f"Did you mean '{tasks[0]}'? Otherwise" if tasks else "If the file is one of those,")
            + " name the format with --format."
        )
    _check_stream(file, format)
    if file.reject and not BY_NAME[name].has_rows:
        raise InputError(f"{file.name}: --rejects does not go with the {name} format. Leave it out, or convert this.")
    file.recognised["format"] = name
    assert format.read
    return format.read(file)


def open_rewriter(path: Path, wanted: Wanted) -> Rewriter:
    file, chosen = DataFile(path, wanted.reading), wanted.reading.format
    if path.is_dir():
        if chosen and named(chosen).name not in ("text", "folders"):
            raise InputError(
                f"{path}: in a folder each file says its own format. Leave --format out, or name one file."
            )
        return FolderRewriter(file, wanted, open_rewriter)
    is_in_folder = wanted.name_in_folder is not None
    format = (
        named(chosen)
        if chosen and not (is_in_folder and named(chosen).name == "folders")
        else _to_rewrite(file, wanted)
    )
    if is_in_folder and (own := by_suffix(path)) and (format.name == "text" or not own.rewriter):
        raise InputError(f"{path}: this is no plain text, and would not come back as it is. Name the file itself.")
    if format.rewriter is None:
        raise InputError(
            f"--format: {format.name} cannot be redacted in place. Choose from: "
            f"{names_that(lambda each: each.rewriter)}."
        )
    _check_stream(file, format)
    if is_in_folder and not format.rewriter.drops_rows:
        wanted = wanted._replace(reject=None)  # the folder leaves the whole file out
    if is_in_folder and not format.rewriter.has_columns:
        wanted = wanted._replace(reading=replace(wanted.reading, text_column=None, sheet=None), columns=())
    return format.rewriter(file, wanted)


def _to_rewrite(file: DataFile, wanted: Wanted) -> Format:
    table = by_suffix(file.path)
    table = table if table and table.rewriter else None
    if not wanted.by_signature or (table and table.rewriter is not JsonRewriter):
        return table or BY_NAME["text"]
    name = format_by_signature(file.head)
    if table:
        return BY_NAME["fhir"] if name == "fhir" else table
    by_ending = DOCUMENTS_BY_SUFFIX.get(file.suffix)
    if name and not (name == "xml" and by_ending and by_ending.name == "html"):
        return BY_NAME[name]
    if not by_ending and (reason := refusal(file.suffix, file.head)):
        raise InputError(f"{file.name}: {reason}")
    return by_ending or BY_NAME["text"]


def check_same_format(rewriter: Rewriter, out: Path) -> None:
    suffix = suffix_of(out)
    format = by_suffix(out) or (DOCUMENTS_BY_SUFFIX.get(suffix) if rewriter.name != "text" else None)
    if rewriter.writes and format:
        raise InputError(
            f"{out}: the copy of a PDF is its text, since a box drawn over a name leaves the name in the file. End it "
            f"in {rewriter.writes}."
        )
    is_json = isinstance(rewriter, FhirRewriter) and format and format.rewriter is JsonRewriter
    is_other = format and format.rewriter and format.rewriter.name != rewriter.name and not is_json
    if is_other or (not rewriter.can_print and (out.suffix == ".gz" or suffix == ".txt")):
        raise InputError(f"{out}: the output keeps the input's format, and this name says another. End it alike.")


def named_format(file: DataFile) -> Format | None:
    """By the user's word, or the file's name."""
    if file.reading.format is not None:
        return named(file.reading.format)
    if file.path.is_dir():
        return BY_NAME["brat" if any(path.suffix == ".ann" for path in files_in(file.path)) else "folders"]
    return by_suffix(file.path)


def shards_in(folder: Path) -> list[Path]:
    """The files of a folder that holds tables and nothing else, but for markers such as Spark's _SUCCESS."""
    files = [path for path in files_in(folder) if not path.name.startswith("_")]
    return files if all((format := by_suffix(path)) and format.has_rows for path in files) else []


def _check_stream(file: DataFile, format: Format) -> None:
    if not format.is_stream and (file.path == STANDARD_INPUT or file.path.suffix == ".gz"):
        raise InputError(f"{file.name}: the {format.name} format cannot be piped in or gzipped. Give the plain file.")


def _by_content(file: DataFile) -> str:
    """Plain text holds no labels, so where they are wanted, a name such as train.txt says nothing."""
    if file.task is None:
        return "text"
    if file.suffix == ".txt" and file.path.with_suffix(".ann").exists():
        return "brat"
    first = file.first_line()
    if first in ("[", "{") or first.replace(" ", "").startswith(('{"', "[{")):
        return "jsonl"
    if FASTTEXT_LABEL.search(first):
        return "fasttext"
    return "conll" if file.task == "tag" else "csv"
