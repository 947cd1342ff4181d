"""The `redact` and `restore` commands."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from seqloom.cli import finding, options
from seqloom.cli.output import print_json, results, write_json_lines
from seqloom.data.files import refuse_pipes, suffix_of
from seqloom.data.reading import Reading
from seqloom.display.terminal import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.jobs import redacting
from seqloom.jobs.inputs import Inputs, check_distinct
from seqloom.jobs.job import Plan, running
from seqloom.redact.discretion import discreetly
from seqloom.redact.files import check_same_format, open_container
from seqloom.redact.files.plain import Folder, GivenTexts
from seqloom.redact.files.records import Container, Record, Wanted
from seqloom.redact.policy import check_kind
from seqloom.redact.redactor import Redactor
from seqloom.redact.rewriting import Roles, restored, was_read_so
from seqloom.redact.secret import STRONG_LENGTH, find_key, read_key
from seqloom.runtime.staging import staged_file, staged_folder

if TYPE_CHECKING:
    from seqloom.redact.vault import Vault

_READING = "Reading files"
_Files = Annotated[list[Path] | None, Argument(help="Text files, tables, or a folder; by default, standard input.")]
_Out = Annotated[
    Path | None,
    Option(help="Where to write, in the input's format; a folder for several. By default, standard output."),
]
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
    files: _Files = None,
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
    options.check_one_input(files, text)
    roles = Roles(group=group_column, patient=patient_column, known=list(map(_known, known or ())))
    flags = _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)
    key = None if key_file is None else read_key(key_file)
    if vault is not None:
        if findings:
            raise InputError("--vault: --findings replaces nothing, so there is nothing to keep. Leave one out.")
        key = _noted(find_key(key, needed_by="--vault"))
    inputs = Inputs(files)
    plan = Plan(inputs=inputs, out=out, overwrite=overwrite, resume=resume, rejects=rejects, ray=ray, threads=threads)
    protected = [*inputs.given, *filter(None, [key_file]), *finding.files_read(policy, model, allow, deny)]
    if vault is not None and any(vault.resolve().is_relative_to(path.resolve()) for path in protected):
        raise InputError(f"{vault}: this is or lies inside an input. Choose another --vault.")
    protected += filter(None, [vault])
    if roles.group is not None and not text:
        refuse_pipes(inputs.paths)

    with results(), discreetly(), ExitStack() as stack:
        wanted = Wanted(Reading(**flags), roles.columns)
        first = _open(inputs.paths[0], text, wanted)
        outputs = stack.enter_context(_destinations(plan, first, protected, findings=findings))
        job = stack.enter_context(running(plan, protected))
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
        _check_key_and_patient(redactor, key, roles, has_vault=vault is not None, is_table=first.name != "text")
        run = redacting.Redaction(job, redactor, roles, policy=policy, flags=flags)
        parts = run.results(_open(path, text, wanted._replace(reject=job.reject)) for path in inputs.paths)
        opened = stack.enter_context(_vault(vault, key or b"", to_write=True)) if vault else None
        unscanned: dict[str, None] = {}

        def rows() -> Iterator[dict[str, Any]]:
            for container, batches in parts:
                yield from redacting.findings(batches)
                unscanned.update(container.unscanned)

        if findings and outputs[0]:
            write_json_lines(rows(), outputs[0])
        elif findings:
            for row in rows():
                print_json(row)
        else:
            for (container, batches), unfinished in zip(parts, outputs, strict=True):
                if opened:
                    # Standard output is UTF-8, whatever the input was.
                    named = container.file.path if out is None or inputs.are_several else out
                    opened.remember_reading(suffix_of(named), flags | ({} if out else {"encoding": "utf-8"}))
                container.write(redacting.redacted(batches, container, opened), unfinished)
                unscanned.update(container.unscanned)
        job.record["unscanned"] = list(unscanned)
    texts = job.counts["texts"]
    if out is not None:
        kinds = "".join(f", {kind} {count:,}" for kind, count in run.kinds.most_common())[1:] or " none"
        print(f"Saved {printable(str(out))}: {counted(texts, 'text')}. Identifiers:{kinds}.", file=sys.stderr)
    if not texts:
        warn(f"{first.file.name} holds no text. Check that this is the data you meant.")
    if unscanned:
        warn(f"Not scanned: {'; '.join(unscanned)}. Check that these identify nobody.")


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
    options.check_one_input(files, text)
    key = find_key(None if key_file is None else read_key(key_file), needed_by="restore")
    with results(), discreetly(), _vault(vault, key, to_write=False) as opened:
        given = _given(text_column=text_column, format=format, encoding=encoding, sheet=sheet)

        def open_one(path: Path) -> Container:
            flags = given if text else _flags_for(path, opened, given)
            return _open(path, text, Wanted(Reading(**flags)))

        plan = Plan(inputs=Inputs(files), out=out, overwrite=overwrite)
        paths, protected = plan.inputs.paths, [*plan.inputs.given, *filter(None, [key_file, vault])]
        with _destinations(plan, open_one(paths[0]), protected, private=True) as outputs:
            for container, unfinished in zip(map(open_one, paths), outputs, strict=True):
                records: Iterable[Record] = restored(container, opened)
                if unfinished is None:  # what is printed cannot be taken back, and a fault may show only at the end
                    records = list(records)
                    opened.check_none_missing()
                container.write(records, unfinished)
            opened.check_none_missing()
    if out is not None:
        print(f"Saved {printable(str(out))}, which only you can read.", file=sys.stderr)


def _flags_for(path: Path, vault: "Vault", given: dict[str, Any]) -> dict[str, Any]:
    """Files with one ending may have been read in several ways, and the wrong one would leave a column redacted."""
    ways = [flags | given for flags in vault.readings(suffix_of(path))]
    if all(flags == ways[0] for flags in ways):
        return ways[0]
    for flags in ways if path.exists() and not path.is_fifo() else ():
        with suppress(InputError):
            if was_read_so(open_container(path, Wanted(Reading(**flags))), vault):
                return flags
    if len({str(flags.get("text_column")) for flags in ways}) > 1:
        raise InputError(
            f"{path}: the vault's files of this kind were read in several ways, and this one matches none of them. "
            "Give each --text-column that `redact` had for it."
        )
    return ways[0]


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


def _open(file: Path, texts: list[str] | None, wanted: Wanted) -> Container:
    return GivenTexts(texts, wanted) if texts else open_container(file, wanted)


def _vault(path: Path, key: bytes, *, to_write: bool) -> AbstractContextManager["Vault"]:
    from seqloom.redact.vault import open_vault  # cryptography is slow to import

    return open_vault(path, key, to_write=to_write)


@contextmanager
def _destinations(
    plan: Plan, first: Container, protected: list[Path], *, findings: bool = False, private: bool = False
) -> Iterator[list[Path | None]]:
    """Where to write each input; None is standard output. Findings all go to the first."""
    out, several = plan.out, plan.inputs.are_several and not findings
    if out is None:
        if several:
            raise InputError("Several files cannot be printed. Name a folder for their new copies with --out.")
        if first.is_binary and not findings:
            raise InputError(f"{first.file.name}: this cannot be printed. Name its new copy with --out.")
        yield [None]
        return
    names = plan.inputs.names() if several else first.names if isinstance(first, Folder) and not findings else []
    if findings and suffix_of(out) not in (".jsonl", ".ndjson", ".json"):
        raise InputError(f"{out}: --findings writes JSON Lines, identifiers and all. End the name in .jsonl.")
    if several:
        check_distinct(plan.inputs.paths, names)
        if any(suffix_of(out) == suffix_of(name) != "" for name in names):
            raise InputError(f"{out}: each of several files gets a copy of its own. Give --out a folder's name.")
    if names:
        stage = staged_folder(out, set(names).__contains__, overwrite=plan.overwrite, inputs=protected, private=private)
    else:
        if not findings:
            check_same_format(first, out)
        stage = staged_file(out, overwrite=plan.overwrite, inputs=protected, private=private or findings)
    with stage as unfinished, writing(out):
        for name in names if several else ():
            (unfinished / name).parent.mkdir(parents=True, exist_ok=True)
        yield [unfinished / name for name in names] if several else [unfinished]
