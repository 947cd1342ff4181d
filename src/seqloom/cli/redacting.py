"""The `redact` and `restore` commands."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from seqloom.cli import finding, options
from seqloom.cli.output import print_json, results, write_json_lines
from seqloom.cli.predicting import check_one_input
from seqloom.data.files import STANDARD_INPUT, refuse_pipes, suffix_of
from seqloom.data.reading import Reading
from seqloom.display.terminal import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.redact.discretion import discreetly
from seqloom.redact.files import check_same_format, open_container
from seqloom.redact.files.plain import Folder, GivenTexts
from seqloom.redact.files.records import Container, Wanted
from seqloom.redact.policy import check_kind
from seqloom.redact.redactor import Redactor
from seqloom.redact.rewriting import Redaction, Roles, restored
from seqloom.redact.secret import STRONG_LENGTH, find_key, read_key
from seqloom.runtime.session import usable_threads
from seqloom.runtime.staging import staged_file, staged_folder

if TYPE_CHECKING:
    from seqloom.redact.vault import Vault

_READING = "Reading files"
_File = Annotated[Path | None, Argument(help="A text file, a folder of them, or a table; by default, standard input.")]
_Out = Annotated[Path | None, Option(help="Where to write, in the input's format; by default, standard output.")]
_KeyFile = Annotated[Path | None, Option(help="A file that holds the key; by default, the variable SEQLOOM_KEY.")]
_TextColumns = Annotated[
    list[str] | None,
    Option(help="A text's column or key, by name or number. May be repeated.", rich_help_panel=_READING),
]
_Format = Annotated[
    str | None,
    Option(
        help="text (one document), lines, csv, tsv, jsonl, excel or parquet; by default, by the name.",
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
    file: _File = None,
    text: options.Texts = None,
    out: _Out = None,
    overwrite: options.OverwriteFile = False,
    findings: Annotated[bool, Option("--findings", help="Give the spans as JSON Lines, and replace nothing.")] = False,
    policy: finding.Policy = "safe-harbor",
    group_column: Annotated[str | None, Option(help="Rows with the same value here are one document.")] = None,
    patient_column: Annotated[str | None, Option(help="Dates move alike in rows with the same value here.")] = None,
    known: Annotated[
        list[str] | None, Option(help="COLUMN=KIND: the column's value must go from the row's text. May be repeated.")
    ] = None,
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    model: finding.Models = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    vault: Annotated[Path | None, Option(help="Keep the originals in this encrypted file, for `restore`.")] = None,
    key_file: _KeyFile = None,
    threads: options.Threads = None,
    text_column: _TextColumns = None,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Remove names, places, dates and numbers from medical text. No detector finds them all: see `audit`."""
    check_one_input(file, text)
    roles = Roles(group=group_column, patient=patient_column, known=list(map(_known, known or ())))
    flags = _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)
    key = None if key_file is None else read_key(key_file)
    if vault is not None:
        if findings:
            raise InputError("--vault: --findings replaces nothing, so there is nothing to keep. Leave one out.")
        key = _noted(find_key(key, needed_by="--vault"))
    inputs = [*filter(None, [file, key_file]), *finding.files_read(policy, model, allow, deny)]
    if vault is not None and any(vault.resolve().is_relative_to(path.resolve()) for path in inputs):
        raise InputError(f"{vault}: this is or lies inside an input. Choose another --vault.")

    with results(), discreetly(), ExitStack() as stack:
        wanted = Wanted(Reading(**flags), roles.columns)
        container = _open(file, text, wanted)
        unfinished = stack.enter_context(
            _destination(container, out, [*inputs, *filter(None, [vault])], overwrite, findings=findings)
        )
        redactor = Redactor(
            policy,
            model=model or (),
            builtin=not no_builtin,
            threshold=threshold,
            allow=finding.entries(allow),
            deny=finding.denied(deny),
            key=key,
            threads=threads,
        )
        _check_key_and_patient(redactor, key, roles, has_vault=vault is not None, is_table=container.name != "text")
        run = Redaction(redactor, roles, usable_threads(threads))
        if roles.group is not None:
            refuse_pipes([] if text else [file or STANDARD_INPUT])
            run.look_ahead(_open(file, text, wanted).read())
        if findings and unfinished:
            write_json_lines(run.findings(container.read()), unfinished)
        elif findings:
            for row in run.findings(container.read()):
                print_json(row)
        else:
            opened = stack.enter_context(_vault(vault, key or b"", to_write=True)) if vault else None
            if opened:
                # Standard output is UTF-8, whatever the input was.
                opened.remember_reading(
                    suffix_of(out or file or STANDARD_INPUT), flags | ({} if out else {"encoding": "utf-8"})
                )
            container.write(run.redacted(container, opened), unfinished)
    if out is not None:
        kinds = "".join(f", {kind} {count:,}" for kind, count in run.kinds.most_common())[1:] or " none"
        print(f"Saved {printable(str(out))}: {counted(run.texts, 'text')}. Identifiers:{kinds}.", file=sys.stderr)
    if not run.texts:
        warn(f"{container.file.name} holds no text. Check that this is the data you meant.")
    if container.unscanned:
        warn(f"Not scanned: {'; '.join(container.unscanned)}. Check that these identify nobody.")


def restore(
    file: _File = None,
    text: options.Texts = None,
    *,
    vault: Annotated[Path, Option(help="The file that `redact --vault` wrote.")],
    key_file: _KeyFile = None,
    out: _Out = None,
    overwrite: options.OverwriteFile = False,
    text_column: _TextColumns = None,
    format: _Format = None,
    encoding: _Encoding = None,
    sheet: _Sheet = None,
) -> None:
    """Put the original texts back into what `redact --vault` wrote. It is read as it was then, unless you say."""
    check_one_input(file, text)
    key = find_key(None if key_file is None else read_key(key_file), needed_by="restore")
    with results(), discreetly(), _vault(vault, key, to_write=False) as opened:
        flags = {} if text else opened.reading.get(suffix_of(file or STANDARD_INPUT), {})
        flags |= _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)
        container = _open(file, text, Wanted(Reading(**flags)))
        with _destination(
            container, out, list(filter(None, [file, key_file, vault])), overwrite, private=True
        ) as unfinished:
            records = restored(container, opened)
            # What is printed cannot be taken back, and a fault may show only at the end.
            container.write(records if unfinished else list(records), unfinished)
    if out is not None:
        print(f"Saved {printable(str(out))}, which only you can read.", file=sys.stderr)


def _given(**flags: Any) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _known(given: str) -> tuple[str, str]:
    column, _, kind = given.rpartition("=")
    if not column:
        raise InputError("--known: name a column and its kind, as in --known name=PERSON or --known mrn=RECORD.")
    check_kind(kind, "--known")
    return column, kind


def _noted(key: bytes) -> bytes:
    if len(key) < STRONG_LENGTH:
        warn(f"The key has fewer than {STRONG_LENGTH} characters, and whoever guesses it can undo the redaction.")
    return key


def _check_key_and_patient(
    redactor: Redactor, key: bytes | None, roles: Roles, *, has_vault: bool, is_table: bool
) -> None:
    policy = redactor._policy
    if policy.needs_key and not has_vault:
        _noted(find_key(key, needed_by="The policy"))
    if roles.patient is not None and not policy.shifts_dates:
        raise InputError("--patient-column: this policy shifts no dates. Add --policy research, or use --group-column.")
    if roles.patient is None and policy.shifts_dates and is_table:
        warn("With no --patient-column, each note's dates move by their own amount, so intervals change.")


def _open(file: Path | None, texts: list[str] | None, wanted: Wanted) -> Container:
    return GivenTexts(texts, wanted) if texts else open_container(file or STANDARD_INPUT, wanted)


def _vault(path: Path, key: bytes, *, to_write: bool) -> AbstractContextManager["Vault"]:
    from seqloom.redact.vault import open_vault  # cryptography is slow to import

    return open_vault(path, key, to_write=to_write)


@contextmanager
def _destination(
    container: Container,
    out: Path | None,
    inputs: list[Path],
    overwrite: bool,
    *,
    findings: bool = False,
    private: bool = False,
) -> Iterator[Path | None]:
    stage: AbstractContextManager[Path | None]
    if out is None:
        if container.is_binary and not findings:
            raise InputError(f"{container.file.name}: this cannot be printed. Name its new copy with --out.")
        stage = nullcontext()
    elif findings:
        if suffix_of(out) not in (".jsonl", ".ndjson", ".json"):
            raise InputError(f"{out}: --findings writes JSON Lines, identifiers and all. End the name in .jsonl.")
        stage = staged_file(out, overwrite=overwrite, inputs=inputs, private=True)
    elif isinstance(container, Folder):
        stage = staged_folder(
            out, set(container.names).__contains__, overwrite=overwrite, inputs=inputs, private=private
        )
    else:
        check_same_format(container, out)
        stage = staged_file(out, overwrite=overwrite, inputs=inputs, private=private)
    with stage as unfinished, writing(out) if out else nullcontext():
        yield unfinished
