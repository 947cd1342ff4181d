"""The commands that de-identify."""

import secrets
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.api import redacting
from seqloom.api.summary import ONLY_YOURS
from seqloom.cli import finding, options
from seqloom.cli.output import answer, conclude, results, tell, warn_of
from seqloom.data.formats.registry import names_that
from seqloom.errors import InputError

_READING = "Reading files"
_Files = Annotated[
    list[Path] | None, Argument(help="Texts, tables, records, documents or a folder; by default, standard input.")
]
_Out = Annotated[
    Path | None,
    Option(help="Where to write, in the input's format; a folder for several. By default, standard output."),
]
_Group = Annotated[str | None, Option(help="Rows with the same value here are one document.")]
_Known = Annotated[
    list[str] | None, Option(help="COLUMN=KIND: the column's value must go from the row's text. May be repeated.")
]
_TextColumns = Annotated[
    list[str] | None,
    Option(help="A text's column or key, by name, number or path. May be repeated.", rich_help_panel=_READING),
]
_Format = Annotated[
    str | None,
    Option(
        help=f"One of {names_that(lambda each: each.rewriter)}; by default, by the name. text is one document.",
        rich_help_panel=_READING,
    ),
]
_Encoding = Annotated[
    str | None, Option(help="UTF-8 by default; cp950 for Big5, gb18030 for GBK.", rich_help_panel=_READING)
]
_Sheet = Annotated[
    str | None, Option(help="One Excel sheet; by default, all with the column.", rich_help_panel=_READING)
]


def redact(
    files: _Files = None,
    text: options.Texts = None,
    out: _Out = None,
    overwrite: options.OverwriteFile = False,
    findings: Annotated[bool, Option("--findings", help="Give the spans as JSON Lines, and replace nothing.")] = False,
    policy: finding.Policy = "safe-harbor",
    group_column: _Group = None,
    patient_column: Annotated[str | None, Option(help="Dates move alike in rows with the same value here.")] = None,
    known: _Known = None,
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    model: finding.Models = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    corrections: Annotated[Path | None, Option(help="The decisions that a `review` page saved.")] = None,
    rename: Annotated[bool, Option("--rename", help="Replace the names of files and folders too.")] = False,
    report: Annotated[Path | None, Option(help="Write a page of evidence, which holds no identifier.")] = None,
    audit: Annotated[Path | None, Option(help="Labelled notes, whose audit goes into the report.")] = None,
    vault: Annotated[Path | None, Option(help="Keep the originals in this encrypted file, for `restore`.")] = None,
    key_file: finding.KeyFile = None,
    threads: options.Threads = None,
    resume: options.Resume = False,
    rejects: options.Rejects = None,
    ray: options.Ray = None,
    text_column: _TextColumns = None,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Remove names, places, dates and numbers from medical text. No detector finds them all: see `audit`."""
    rules = finding.arguments(allow, deny, no_builtin, threshold)
    redactor = redacting.Redactor(policy, model=model or (), key_file=key_file, threads=threads, **rules)
    with results():
        summary = redactor.redact_file(
            files,
            text=text,
            out=out,
            overwrite=overwrite,
            findings=findings,
            group_column=group_column,
            patient_column=patient_column,
            known=list(map(_known, known or ())),
            vault=vault,
            resume=resume,
            rejects=rejects,
            ray=ray,
            rename=rename,
            corrections=corrections,
            report=report,
            audit=audit,
            **_given(text_column=text_column, format=format, encoding=encoding, sheet=sheet),
        )
    conclude(summary)


def policy(
    files: Annotated[list[Path], Argument(help="Tables, or a folder that holds some.")],
    out: Annotated[Path | None, Option(help="The TOML file to write. By default, standard output.")] = None,
    overwrite: options.OverwriteFile = False,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Draft a policy with a rule for each column, from the first rows of a table."""
    reading = _given(format=format, encoding=encoding, sheet=sheet)
    with results():
        summary = redacting.Redactor().draft_policy(files, out=out, overwrite=overwrite, **reading)
    conclude(summary)


def review(
    files: Annotated[list[Path], Argument(help="What `redact` is to be given.")],
    *,
    out: Annotated[Path, Option(help="The HTML page to write. It shows the texts.")],
    overwrite: options.OverwriteFile = False,
    policy: finding.Policy = "safe-harbor",
    group_column: _Group = None,
    known: _Known = None,
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    model: finding.Models = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    threads: options.Threads = None,
    text_column: _TextColumns = None,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Write a page on which a person checks the findings, and saves corrections for `redact`."""
    rules = finding.arguments(allow, deny, no_builtin, threshold)
    redactor = redacting.Redactor(policy, model=model or (), key=_any_key(), threads=threads, **rules)
    reading = _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)
    columns = list(map(_known, known or ()))
    conclude(redactor.review(files, out=out, overwrite=overwrite, group_column=group_column, known=columns, **reading))


def restore(
    files: _Files = None,
    text: options.Texts = None,
    *,
    vault: Annotated[Path, Option(help="The file that `redact --vault` wrote.")],
    key_file: finding.KeyFile = None,
    out: _Out = None,
    overwrite: options.OverwriteFile = False,
    text_column: _TextColumns = None,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Put the original texts back into what `redact --vault` wrote. It is read as it was then, unless you say."""
    reading = _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)
    with results():
        summary = redacting.restore(
            files, text=text, vault=vault, key_file=key_file, out=out, overwrite=overwrite, **reading
        )
    conclude(summary)


@options.reads(labels=True)
def audit(
    file: Annotated[Path, Argument(help="Notes whose identifiers are marked, in any format that `train tag` reads.")],
    policy: finding.Policy = "safe-harbor",
    target_recall: Annotated[float, Option(help="Find the threshold that removes this share.")] = 0.99,
    out: Annotated[Path | None, Option(help="Write an HTML page for review. It shows the notes.")] = None,
    overwrite: options.OverwriteFile = False,
    as_json: options.AsJson = False,
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    model: finding.Models = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Measure what a policy leaks and what it destroys, on your own labelled notes."""
    rules = finding.arguments(allow, deny, no_builtin, threshold)
    redactor = redacting.Redactor(policy, model=model or (), key=_any_key(), threads=threads, **rules)
    outcome = redactor.audit(file, target_recall=target_recall, out=out, overwrite=overwrite, **reading)
    answer(outcome, as_json=as_json)
    if out is not None:
        tell(f"Saved {out}{ONLY_YOURS}.")
    warn_of(outcome.warnings)


def _any_key() -> str:
    """For a command that replaces nothing."""
    return secrets.token_hex()


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _known(given: str) -> tuple[str, str]:
    column, _, kind = given.rpartition("=")
    if not column:
        raise InputError("--known: name a column and its kind, as in --known name=PERSON or --known mrn=RECORD.")
    return column, kind
