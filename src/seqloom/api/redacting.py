"""De-identifying texts and files, measuring what leaks, and putting the originals back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, overload

from seqloom.api.summary import ONLY_YOURS, Summary
from seqloom.data.sources import FilePath, Source, items_of, paths_in, rows_of
from seqloom.errors import InputError, confidential, counted
from seqloom.io.files import DataFile
from seqloom.io.folders import is_inside
from seqloom.io.output import encodable, write_bytes
from seqloom.io.reading import Reading
from seqloom.io.staging import staged
from seqloom.jobs.evidence import staged_evidence, write_evidence
from seqloom.jobs.inputs import Files, Inputs
from seqloom.jobs.job import Plan
from seqloom.jobs.records import Roles
from seqloom.jobs.redacting import Redaction, redact_files
from seqloom.jobs.reviewing import review_files
from seqloom.jobs.sampling import sample_columns
from seqloom.redact.audit import Audit, audit
from seqloom.redact.audit_report import about, page
from seqloom.redact.column_guesses import guess_column, starting_policy
from seqloom.redact.corrections import Corrections
from seqloom.redact.detect.finder import Note
from seqloom.redact.pipeline import BUILT_IN, Pipeline, Redacted
from seqloom.redact.policy import check_kind, check_threshold, read_policy
from seqloom.redact.secret import find_key, key_warnings, read_key
from seqloom.runtime.loading import ModelSource, open_engine
from seqloom.runtime.model import Model

Known = Mapping[str, str | Iterable[str]]
"""Values by their kind."""
Entries = str | Path | Iterable[str | Path]
"""Words or phrases. A `Path` is a file of them, one a line."""


class Redactor:
    """Finds identifiers and replaces them as a policy says: "safe-harbor", "research", or a TOML file.

    `model` adds taggers to the built-in one, which `builtin=False` leaves out. `allow` and `deny` add words, or a
    `Path` to a file of them, to the policy's lists. `key` is for pseudonyms, surrogates, shifted dates and vaults. By
    default it is what `key_file` holds, or else the variable SEQLOOM_KEY.
    """

    def __init__(
        self,
        policy: FilePath = "safe-harbor",
        *,
        model: ModelSource | Sequence[ModelSource] = (),
        builtin: bool = True,
        threshold: float | None = None,
        allow: Entries = (),
        deny: Mapping[str, Entries] | None = None,
        key: str | bytes | None = None,
        key_file: FilePath | None = None,
        threads: int | None = None,
    ) -> None:
        read = read_policy(policy)
        if threshold is not None:
            check_threshold(threshold, "--threshold")
        self._name, self._threads, self._key = str(policy), threads, _given_key(key, key_file)
        self._files = [path for path in paths_in(policy, key_file) if path.exists()]
        """Those that it read, which no output may replace."""
        denied = {kind: list(values) for kind, values in read.deny.items()}
        for value, kind in _pairs(deny, "--deny"):
            denied.setdefault(kind, []).extend(self._entries([value]))
        allowed = [*read.allow, *self._entries(rows_of(allow))]
        sources = [BUILT_IN] * builtin + ([model] if isinstance(model, str | PathLike | Model) else list(model))
        secret = find_key(self._key, needed_by=f"The policy {policy}") if read.needs_key else None
        taggers = [open_engine(each, threads=threads, download=False) for each in sources]
        self._files += [each.folder.path for each in taggers]
        rules = replace(read, threshold=threshold or read.threshold, allow=allowed, deny=denied)
        self._pipeline = Pipeline(rules, taggers, secret)

    def _entries(self, given: Iterable[Any]) -> Iterator[str]:
        for each in given:
            if isinstance(each, Path):
                self._files.append(each)
                yield from filter(None, map(str.strip, DataFile(each, Reading()).lines()))
            else:
                yield str(each)

    @overload
    def redact(self, texts: str, *, known: Known | None = None, patient: str | None = None) -> Redacted: ...  # type: ignore[overload-overlap]
    @overload
    def redact(
        self, texts: Iterable[str], *, known: Known | None = None, patient: str | None = None, together: bool = False
    ) -> list[Redacted]: ...
    def redact(
        self,
        texts: str | Iterable[str],
        *,
        known: Known | None = None,
        patient: str | None = None,
        together: bool = False,
    ) -> Redacted | list[Redacted]:
        """One result for one text; for several, a list. Each is a document, unless they are one `together`.

        `known` holds values that must go, such as {"PERSON": "Ada Lim"}. Dates move alike for one `patient`.
        """
        pairs = [(str(value), kind) for value, kind in _pairs(known, "known")]
        whose = None if patient is None else str(patient)
        given = [texts] if isinstance(texts, str | Mapping | bytes) else list(rows_of(texts))
        for number, text in enumerate(given, 1):
            if not isinstance(text, str):
                raise InputError(f"text {number}: found {type(text).__name__}. Give each text as a string.")
        notes = [Note(str(text), pairs, whose) for text in given]
        results = [each for own in self._pipeline([notes] if together else [[note] for note in notes]) for each in own]
        return results[0] if isinstance(texts, str) else results

    def redact_file(
        self,
        files: Files | None = None,
        *,
        out: FilePath | None = None,
        text: str | Sequence[str] | None = None,
        overwrite: bool = False,
        findings: bool = False,
        group_column: str | None = None,
        patient_column: str | None = None,
        known: Mapping[str, str] | Sequence[tuple[str, str]] = (),
        vault: FilePath | None = None,
        resume: bool = False,
        rejects: FilePath | None = None,
        ray: str | None = None,
        rename: bool = False,
        corrections: FilePath | None = None,
        report: FilePath | None = None,
        audit: Source | None = None,
        **reading: Any,
    ) -> Summary:
        """Write a copy of a file, several files or a folder, with new texts and all else as it was.

        `known` gives the kind of each column whose value must go from its row's text, such as {"name": "PERSON"}.
        `reading` takes `text_column`, `format`, `encoding` and `sheet`. Without `out`, the copy is printed.

        `rename` replaces the names of files and folders. `corrections` is the file that a `review` page saved. `report`
        is a page of evidence to write, which gives the figures of an `audit` on those labelled notes.
        """
        inputs, policy = Inputs(files, text), self._pipeline.policy
        if patient_column is not None and not policy.shifts_any:
            raise InputError(
                "--patient-column: this policy shifts no dates. Add --policy research, or use --group-column."
            )
        protected, key = [*inputs.given, *self._files, *paths_in(corrections, audit)], None
        if vault is not None and findings:
            raise InputError("--vault: --findings replaces nothing, so there is nothing to keep. Leave one out.")
        if vault is not None and any(is_inside(Path(vault), path) for path in protected):
            raise InputError(f"{vault}: this is or lies inside an input. Choose another --vault.")
        if vault is not None or policy.needs_key:
            key = find_key(self._key, needed_by="--vault")
        if rename and findings:
            raise InputError("--rename: --findings writes no copies, so there is nothing to rename. Leave one out.")
        if audit is not None and report is None:
            raise InputError("--audit: its figures go into a report. Add --report, or run `seqloom audit`.")
        protected += paths_in(vault)
        plan = Plan(inputs, out, overwrite=overwrite, resume=resume, rejects=rejects, ray=ray, threads=self._threads)
        with confidential():
            decided = None if corrections is None else Corrections(Path(corrections), policy)
        redaction = replace(
            self._redaction(group_column, patient_column, known, reading),
            findings=findings,
            rename=rename,
            vault=(Path(vault), key) if vault is not None and key else None,
            corrections=decided,
        )
        with ExitStack() as stack:
            witness = None
            if report is not None:
                stage = stack.enter_context(staged_evidence(Path(report), plan, redaction, protected))
                witness = partial(write_evidence, stage.path, redaction, None if audit is None else self.audit(audit))
            job, tally = redact_files(plan, redaction, protected, witness)
        kinds = ", ".join(f"{kind} {count:,}" for kind, count in tally.kinds.most_common()) or "none"
        lines = [f"Saved {out}: {tally.read}. Identifiers: {kinds}.", *[f"Saved {report}."] * (report is not None)]
        warnings = (key_warnings(key) if key else []) + job.warnings
        return Summary(plan.out, lines, {**job.counts, **tally.kinds}, warnings)

    def review(
        self,
        files: Files,
        *,
        out: FilePath,
        overwrite: bool = False,
        group_column: str | None = None,
        known: Mapping[str, str] | Sequence[tuple[str, str]] = (),
        **reading: Any,
    ) -> Summary:
        """Write a page on which a person checks the findings, and saves `corrections` for `redact_file`."""
        plan = Plan(Inputs(files), out, overwrite=overwrite, threads=self._threads)
        redaction = self._redaction(group_column, None, known, reading)
        job, tally = review_files(plan, redaction, [*plan.inputs.given, *self._files])
        counts = {"texts": job.counts["reviewed"], "findings": job.counts["findings"]}
        line = (
            f"Saved {out}{ONLY_YOURS}: {counted(counts['findings'], 'finding')} in {counted(counts['texts'], 'text')}."
        )
        return Summary(plan.out, [line], counts, tally.unread())

    def draft_policy(
        self, files: Files, *, out: FilePath | None = None, overwrite: bool = False, **reading: Any
    ) -> Summary:
        """Write a policy with a guessed rule for each column of some tables. Without `out`, it is printed."""
        inputs, path = Inputs(files), None if out is None else Path(out)
        staging = staged(path, overwrite=overwrite, inputs=inputs.given) if path else nullcontext()
        with confidential(), staging as stage:
            samples = sample_columns(inputs, reading)
            guesses = {name: guess_column(name, values, self._pipeline) for name, values in samples.items()}
            write_bytes([encodable(starting_policy(samples, guesses)).encode()], stage.path if stage else None)
        line = f"Saved {out}: rules for {counted(len(guesses), 'column')}. They are guesses, so read each."
        return Summary(path, [line], {"columns": len(guesses)})

    def _redaction(self, group: str | None, patient: str | None, known: Any, reading: dict[str, Any]) -> Redaction:
        columns = list(known.items() if isinstance(known, Mapping) else known)
        for _, kind in columns:
            check_kind(kind, "--known")
        rules = self._pipeline.policy.treatments(Reading(**reading).text_columns)
        roles = Roles(group=group, patient=patient, known=columns, rules=rules)
        return Redaction(pipeline=self._pipeline, policy_name=self._name, roles=roles, reading=reading)

    def audit(
        self,
        data: Source,
        *,
        target_recall: float = 0.99,
        out: FilePath | None = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> Audit:
        """Score the policy on notes whose identifiers are marked. `out` is a page that shows each fault in its note."""
        data, pipeline = items_of(data), self._pipeline
        inputs = [*paths_in(data), *self._files]
        staging = nullcontext() if out is None else staged(Path(out), overwrite=overwrite, inputs=inputs, private=True)
        with confidential(), staging as stage:
            outcome, notes = audit(pipeline.find, pipeline.policy, data, Reading(**reading), target_recall)
            if stage:
                stage.path.write_text(encodable(page(outcome, notes, about(self._name, pipeline))), encoding="utf-8")
        return outcome


def pipeline_of(redactor: Redactor) -> Pipeline:
    """For the rest of the package. It is no attribute, since a pipeline is not part of the public interface."""
    return redactor._pipeline  # noqa: SLF001


def restore(
    files: Files | None = None,
    *,
    vault: FilePath,
    out: FilePath | None = None,
    text: str | Sequence[str] | None = None,
    key: str | bytes | None = None,
    key_file: FilePath | None = None,
    overwrite: bool = False,
    **reading: Any,
) -> Summary:
    """Put the original texts back into what was redacted with a `vault`. It is read as it was then, unless you say."""
    from seqloom.jobs.restoring import restore_files  # cryptography is slow to import

    plan = Plan(Inputs(files, text), out, overwrite=overwrite)
    secret, protected = find_key(_given_key(key, key_file), needed_by="restore"), paths_in(key_file, vault)
    restore_files(plan, Path(vault), secret, reading=reading, protected=plan.inputs.given + protected)
    return Summary(plan.out, [f"Saved {out}{ONLY_YOURS}."], {"files": len(plan.inputs.paths)})


def _given_key(key: str | bytes | None, key_file: FilePath | None) -> str | bytes | None:
    return read_key(Path(key_file)) if key is None and key_file is not None else key


def _pairs(values: Mapping[str, Any] | None, name: str) -> list[tuple[Any, str]]:
    if not isinstance(values, Mapping | None):
        raise InputError(f'{name}: give the values by their kind, as in {{"PERSON": ["Ada Lim"]}}.')
    pairs = []
    for kind, own in (values or {}).items():
        check_kind(kind, name)
        pairs += [(value, kind) for value in ([own] if isinstance(own, str | int | Path) else own or ())]
    return pairs
