"""What `predict` and `redact` share: chunks go out to workers, and their answers come back in order."""

import hashlib
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, TypeVar

from seqloom.data.files import DataFile, Reject, suffix_of
from seqloom.data.formats.folders import MANIFEST_ENDING
from seqloom.data.writers.output import json_line, open_text
from seqloom.display.terminal import printable, warn
from seqloom.errors import InputError, counted, writing
from seqloom.jobs.inputs import Inputs
from seqloom.jobs.progress import Meter
from seqloom.runtime.chunks import READ_AHEAD, chunks_ahead
from seqloom.runtime.model import Model
from seqloom.runtime.processes import farm_out
from seqloom.runtime.session import usable_threads
from seqloom.runtime.staging import kept_folder, staged_file
from seqloom.version import __version__

if TYPE_CHECKING:
    from seqloom.jobs.journal import Journal

_Source = TypeVar("_Source")
Work = Callable[[list[Any]], Any]
"""From a chunk to its answer, which JSON can hold. Workers get a pickled copy."""


class Chunk(NamedTuple):
    sent: list[Any]
    rows: int
    kept: Any = None
    """What the writer needs and the workers do not."""


class _Piece(NamedTuple):
    chunk: Chunk
    number: int
    """Of its file."""
    source: Any
    key: str
    share: float


_Answers = Generator[tuple[_Piece, Any], None, None]


@dataclass(kw_only=True)
class Plan:
    """Where a job reads, writes and computes."""

    inputs: Inputs
    out: Path | None
    overwrite: bool = False
    resume: bool = False
    rejects: Path | None = None
    ray: str | None = None
    threads: int | None = None
    read_ahead: int | None = None

    def __post_init__(self) -> None:
        if self.resume and not (self.out and self.inputs.are_files):
            raise InputError("--resume: only a job that reads files and writes --out can go on. Name both.")
        if self.rejects and suffix_of(self.rejects) not in (".jsonl", ".ndjson", ".json"):
            raise InputError(f"{self.rejects}: --rejects writes JSON Lines. End the name in .jsonl.")
        taken = [self.out, manifest_path(self.out)] if self.out else []
        if self.rejects and any(self.rejects.resolve().is_relative_to(path.resolve()) for path in taken):
            raise InputError(f"{self.rejects}: this is or lies inside the output. Choose another --rejects.")


def manifest_path(out: Path) -> Path:
    return Path(f"{out.resolve() if out.name in ('', '..') else out}{MANIFEST_ENDING}")


def describe_model(model: Model[Any]) -> dict[str, str]:
    return {"name": model._folder.name, "task": model.task, "fingerprint": model._folder.fingerprint}


class Job:
    def __init__(self, plan: Plan, stack: ExitStack, protected: list[Path]) -> None:
        self.plan, self._stack = plan, stack
        self.counts = Counter[str](rows=0, rejected=0)
        self.record: dict[str, Any] = {}
        """What else the manifest says."""
        self._sizes = plan.inputs.sizes()
        self._rows = [0] * len(self._sizes)
        self._journal: Journal | None = None
        self._manifest: Path | None = None
        self._rejects: TextIO | None = None
        if plan.out and plan.inputs.are_files:
            self._manifest = stack.enter_context(staged_file(manifest_path(plan.out), overwrite=True, inputs=protected))
        if plan.rejects:
            stage = staged_file(
                plan.rejects, overwrite=plan.overwrite, inputs=protected, flag="--rejects", private=True
            )
            self._rejects = stack.enter_context(open_text(stack.enter_context(stage)))

    @property
    def reject(self) -> Reject | None:
        return self._reject if self._rejects else None

    def remember(self, settings: Mapping[str, Any]) -> None:
        """Keep the answers from now on. `settings` has all that they depend on, by its name in a message."""
        plan = self.plan
        if plan.out is None or not plan.inputs.are_files:
            return
        from seqloom.jobs.journal import open_journal

        identity = {"seqloom's version": __version__} | {name: _digest(value) for name, value in settings.items()}
        identity |= plan.inputs.digests()
        afresh = plan.overwrite and not plan.resume
        journal = open_journal(kept_folder(plan.out), identity, resume=plan.resume, afresh=afresh)
        self._journal = self._stack.enter_context(journal)
        if len(self._journal) > 1:
            print("Going on with the unfinished job. Its rows so far are written again first.", file=sys.stderr)

    def answers(
        self, work: Work, sources: Iterable[tuple[_Source, DataFile, Iterable[Chunk]]]
    ) -> Iterator[tuple[_Source, Iterator[tuple[Any, Any]]]]:
        """Each source, with what each of its chunks `kept` and its answer. The workers never wait between files."""
        answered = self._stack.enter_context(closing(self._metered(self._answered(work, self._pieces(sources)))))
        for (_, source), own in groupby(answered, key=lambda each: (each[0].number, each[0].source)):
            yield source, ((piece.chunk.kept, answer) for piece, answer in own if piece.chunk.sent)

    def _pieces(self, sources: Iterable[tuple[Any, DataFile, Iterable[Chunk]]]) -> Iterator[_Piece]:
        """A file with no rows has one all the same, so that it gets its output."""
        before, total = [0, *accumulate(self._sizes)], sum(self._sizes) or 1
        for number, (source, file, chunks) in enumerate(sources):
            chunks = iter(chunks)
            for nth, chunk in enumerate(chain([next(chunks, Chunk([], 0))], chunks)):
                share = (before[number] + file.share_read * self._sizes[number]) / total
                # A bad row cuts a chunk short, and the next run may read on past it.
                yield _Piece(chunk, number, source, f"{number}:{nth}:{chunk.rows}", share)

    def _answered(self, work: Work, pieces: Iterator[_Piece]) -> _Answers:
        journal = self._journal
        for piece in pieces:
            if journal is None or (answer := journal.get(piece.key)) is None:
                break
            yield piece, answer
        else:
            return
        waiting: deque[_Piece] = deque()

        def chunks(first: _Piece) -> Iterator[list[Any]]:
            for piece in chain([first], pieces):
                waiting.append(piece)
                yield piece.chunk.sent

        for answer in self._map(partial(_unless_empty, work), chunks(piece)):
            piece = waiting.popleft()
            if journal is not None:
                journal.put(piece.key, answer)
            yield piece, answer

    def _map(self, work: Work, chunks: Iterator[list[Any]]) -> Iterator[Any]:
        plan, threads = self.plan, usable_threads(self.plan.threads)
        if plan.ray is not None:
            from seqloom.jobs.cluster import on_ray

            return on_ray(work, chunks, address=plan.ray, cores=threads)
        ahead = chunks_ahead(plan.read_ahead) if plan.read_ahead else max(chunks_ahead(READ_AHEAD), 2 * threads)
        return farm_out(work, chunks, threads=threads, ahead=ahead)

    def _metered(self, answered: _Answers) -> _Answers:
        with closing(Meter(shown=self.plan.out is not None or not sys.stdout.isatty())) as meter, closing(answered):
            for piece, answer in answered:
                self._rows[piece.number] += piece.chunk.rows
                self.counts["rows"] += piece.chunk.rows
                meter.show(self.counts["rows"], piece.share if self.plan.inputs.are_files else None)
                yield piece, answer

    def _reject(self, error: InputError, row: Any) -> None:
        assert self._rejects and self.plan.rejects
        self.counts["rejected"] += 1
        with writing(self.plan.rejects):
            self._rejects.write(json_line({"error": str(error), "row": row}))

    def finish(self) -> None:
        if self.counts["rejected"] and not self.counts["texts"]:
            raise InputError(
                f"{self.plan.inputs.paths[0]}: every row is bad, so nothing was written. Run without --rejects to "
                "see why."
            )
        if self._manifest:
            files = zip(self.plan.inputs.paths, self._sizes, self._rows, strict=True)
            manifest = {
                "seqloom": __version__,
                "finished": datetime.now(UTC).isoformat(timespec="seconds"),
                **self.record,
                "inputs": [{"path": str(path), "bytes": size, "rows": rows} for path, size, rows in files],
                "output": str(self.plan.out),
                "counts": dict(self.counts),
            }
            with open_text(self._manifest) as file:
                file.write(json.dumps(manifest, ensure_ascii=False, indent=1) + "\n")


@contextmanager
def running(plan: Plan, protected: list[Path]) -> Iterator[Job]:
    """To be entered while the output is staged. `protected` are the paths that no output may replace."""
    with ExitStack() as stack:
        job = Job(plan, stack, protected)
        try:
            yield job
        except KeyboardInterrupt:
            if plan.out and plan.inputs.are_files:
                print("Stopped. Run the same command with --resume to go on.", file=sys.stderr)
            raise
        job.finish()
    if rejected := job.counts["rejected"]:
        warn(f"Left out {counted(rejected, 'bad row')}: see {printable(str(plan.rejects))}.")


def _unless_empty(work: Work, chunk: list[Any]) -> Any:
    return work(chunk) if chunk else []


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()
