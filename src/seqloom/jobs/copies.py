"""What `redact` and `restore` share: each input gets a copy in its own format."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqloom.data.formats.folders import FolderRewriter
from seqloom.data.formats.plain import GivenTexts
from seqloom.data.opening import check_same_format, open_rewriter
from seqloom.data.records.rewriting import Rewriter, Wanted
from seqloom.data.writing import is_json
from seqloom.errors import InputError
from seqloom.io.files import suffix_of
from seqloom.io.staging import Stage, staged
from seqloom.jobs.inputs import check_distinct
from seqloom.jobs.job import Plan


def open_input(path: Path, texts: list[str] | None, wanted: Wanted) -> Rewriter:
    return GivenTexts(texts, wanted) if texts else open_rewriter(path, wanted)


@contextmanager
def copies(
    plan: Plan, first: Rewriter, protected: list[Path], *, findings: bool = False, private: bool = False
) -> Iterator[tuple[Stage | None, list[Path | None]]]:
    """The stage, and where to write each input. None is standard output, and findings all go to one place."""
    out, several = plan.out, plan.inputs.are_several and not findings
    if out is None:
        if several:
            raise InputError("Several files cannot be printed. Name a folder for their new copies with --out.")
        if not (first.can_print or findings):
            raise InputError(f"{first.file.name}: this cannot be printed. Name its new copy with --out.")
        yield None, [None]
        return
    names = (
        plan.inputs.names() if several else first.names if isinstance(first, FolderRewriter) and not findings else []
    )
    if findings and not is_json(out):
        raise InputError(f"{out}: --findings writes JSON Lines, identifiers and all. End the name in .jsonl.")
    if several:
        check_distinct(plan.inputs.paths, names)
        if any(suffix_of(out) == suffix_of(name) != "" for name in names):
            raise InputError(f"{out}: each of several files gets a copy of its own. Give --out a folder's name.")
    if not (names or findings):
        check_same_format(first, out)
    owns, private = set(names).__contains__ if names else None, private or findings
    with staged(
        out, overwrite=plan.overwrite, inputs=protected, owns=owns, resume=plan.resume, private=private
    ) as stage:
        for name in names if several else ():
            (stage.path / name).parent.mkdir(parents=True, exist_ok=True)
        yield stage, [stage.path / name for name in names] if several else [stage.path]
