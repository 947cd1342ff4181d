"""What `predict` and `redact` share: chunks go out to workers, and their answers come back in order."""

import hashlib
import json
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate, chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO, TypeVar

from seqloom.data.sources import FilePath
from seqloom.data.writing import is_json
from seqloom.errors import IN_COMMAND, InputError, counted, worded, writing
from seqloom.io.files import DataFile, Reject
from seqloom.io.folders import MANIFEST_ENDING, is_inside
from seqloom.io.output import json_line, open_text
from seqloom.io.staging import Stage, staged
from seqloom.jobs.inputs import Inputs
from seqloom.jobs.progress import Meter
from seqloom.parallel.processes import map_in_processes
from seqloom.parallel.threads import map_in_threads, usable_threads
from seqloom.runtime.chunks import READ_AHEAD, chunks_ahead
from seqloom.runtime.engines.base import Engine
from seqloom.runtime.loading import packed
from seqloom.version import __version__

if TYPE_CHECKING:
    from seqloom.jobs.journal import Journal

HELD_BYTES = 2**23
"""About how much of a table's other columns a chunk may hold on to."""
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
    digest: str
    """Of its texts, if they are a folder's."""
    share: float


_Answers = Generator[tuple[_Piece, Any], None, None]


class Plan:
    """Where a job reads, writes and computes."""

    def __init__(
        self,
        inputs: Inputs,
        out: FilePath | None,
        *,
        overwrite: bool = False,
        resume: bool = False,
        rejects: FilePath | None = None,
        ray: str | None = None,
        threads: int | None = None,
        read_ahead: int | None = None,
    ) -> None:
        self.inputs, self.overwrite, self.resume = inputs, overwrite, resume
        self.out, self.rejects = (None if path is None else Path(path) for path in (out, rejects))
        self.ray, self.threads, self.read_ahead = ray, threads, read_ahead
        if self.resume and not (self.out and self.inputs.are_files):
            raise InputError("--resume: only a job that reads files and writes --out can go on. Name both.")
        if self.rejects and not is_json(self.rejects):
            raise InputError(f"{self.rejects}: --rejects writes JSON Lines. End the name in .jsonl.")
        taken = [self.out, manifest_path(self.out)] if self.out else []
        if self.rejects and any(is_inside(self.rejects, path) for path in taken):
            raise InputError(f"{self.rejects}: this is or lies inside the output. Choose another --rejects.")


def manifest_path(out: Path) -> Path:
    return Path(f"{out.resolve() if out.name in ('', '..') else out}{MANIFEST_ENDING}")


def describe_model(model: Engine[Any]) -> dict[str, str]:
    return {"name": model.folder.name, "task": model.task, "fingerprint": model.folder.fingerprint}


class Job:
    def __init__(self, plan: Plan, stage: Stage | None, stack: ExitStack, protected: list[Path]) -> None:
        self.plan, self._stack = plan, stack
        self.counts = Counter[str](rows=0, rejected=0)
        self.warnings: list[str] = []
        self.record: dict[str, Any] = {}
        """What else the manifest says."""
        self.shows_paths = True
        """Whether the manifest names the inputs."""
        self._stage = stage if plan.inputs.are_files else None
        self._sizes = plan.inputs.sizes()
        self._rows = [0] * len(self._sizes)
        self._journal: Journal | None = None
        self._manifest: Stage | None = None
        self._rejects: TextIO | None = None
        if self._stage:
            manifest = staged(manifest_path(self._stage.out), overwrite=True, inputs=protected)
            self._manifest = stack.enter_context(manifest)
        if plan.rejects:
            rejects = staged(plan.rejects, overwrite=plan.overwrite, inputs=protected, flag="--rejects", private=True)
            self._rejects = stack.enter_context(open_text(stack.enter_context(rejects).path))

    @property
    def reject(self) -> Reject | None:
        return self._reject if self._rejects else None

    def remember(self, settings: Mapping[str, Any]) -> None:
        """Keep the answers from now on. `settings` has all that they depend on, by its name in a message."""
        if self._stage is None:
            return
        from seqloom.jobs.journal import open_journal

        identity = {"seqloom's version": __version__} | {name: _digest(value) for name, value in settings.items()}
        self._stage.begin(identity | self.plan.inputs.digests())
        self._journal = self._stack.enter_context(open_journal(self._stage.kept))
        if len(self._journal):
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
                digest = _digest(chunk.sent, _text_of) if self._stage and file.path.is_dir() else ""
                yield _Piece(chunk, number, source, f"{number}:{nth}:{chunk.rows}", digest, share)

    def _answered(self, work: Work, pieces: Iterator[_Piece]) -> _Answers:
        journal = self._journal
        for piece in pieces:
            digest, answer = (journal.get(piece.key) if journal is not None else None) or (None, None)
            if digest is not None and digest != piece.digest and self._stage and self.plan.resume:
                raise self._stage.cannot_resume(str(self.plan.inputs.paths[piece.number]))
            if digest != piece.digest:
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
                journal.put(piece.key, [piece.digest, answer])
            yield piece, answer

    def _map(self, work: Work, chunks: Iterator[list[Any]]) -> Iterator[Any]:
        plan, threads = self.plan, usable_threads(self.plan.threads)
        if plan.ray is not None:
            from seqloom.parallel.cluster import map_on_ray

            return map_on_ray(work, chunks, address=plan.ray, cores=threads, pack=packed)
        ahead = chunks_ahead(plan.read_ahead) if plan.read_ahead else max(chunks_ahead(READ_AHEAD), 2 * threads)
        # A new process imports the calling program again, which few programs are ready for.
        return (map_in_processes if IN_COMMAND.get() else map_in_threads)(work, chunks, threads=threads, ahead=ahead)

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
        self.plan.inputs.check_unchanged()
        if rejected := self.counts["rejected"]:
            self.warnings.append(f"Left out {counted(rejected, 'bad row')}: see {self.plan.rejects}.")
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
                "inputs": [
                    {"path": str(path) if self.shows_paths else None, "bytes": size, "rows": rows}
                    for path, size, rows in files
                ],
                "output": str(self.plan.out),
                "counts": dict(self.counts),
            }
            with open_text(self._manifest.path) as file:
                file.write(json.dumps(manifest, ensure_ascii=False, indent=1) + "\n")


@contextmanager
def running(plan: Plan, stage: Stage | None, protected: list[Path]) -> Iterator[Job]:
    """To be entered while the output is staged. `protected` are the paths that no output may replace."""
    with ExitStack() as stack:
        job = Job(plan, stage, stack, protected)
        try:
            yield job
        except KeyboardInterrupt:
            if plan.out and plan.inputs.are_files:
                print(worded("Stopped. Run the same command with --resume to go on."), file=sys.stderr)
            raise
        job.finish()


def _unless_empty(work: Work, chunk: list[Any]) -> Any:
    return work(chunk) if chunk else []


def _text_of(sent: Any) -> list[Any]:
    return [sent.text, getattr(sent, "id", None), getattr(sent, "known", None)]


def _digest(value: Any, default: Callable[[Any], Any] = str) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=default).encode()).hexdigest()
