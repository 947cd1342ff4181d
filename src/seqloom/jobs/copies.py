"""What `redact` and `restore` share: each input gets a copy in its own format."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from seqloom.data.formats.folders import FolderRewriter, copy_names
from seqloom.data.opening import check_same_format
from seqloom.data.records.rewriting import Rewriter
from seqloom.data.writing import is_json
from seqloom.errors import InputError
from seqloom.io.files import suffix_of
from seqloom.io.staging import Stage, staged
from seqloom.jobs.inputs import check_distinct
from seqloom.jobs.job import Plan


class Copies(NamedTuple):
    stage: Stage | None
    outputs: list[Path | None]
    """Where to write each input. None is standard output, and findings all go to one place."""
    names: dict[Path, Path]
    """If the output is a folder, the name of each file in it, by the name that it would have had anyway."""


@contextmanager
def copies(
    plan: Plan,
    first: Rewriter,
    protected: list[Path],
    *,
    rename: Callable[[Path], Path] = Path,
    findings: bool = False,
    private: bool = False,
) -> Iterator[Copies]:
    out, several = plan.out, plan.inputs.are_several and not findings
    if out is None:
        if several:
            raise InputError("Several files cannot be printed. Name a folder for their new copies with --out.")
        if not (first.can_print or findings):
            raise InputError(f"{first.file.name}: this cannot be printed. Name its new copy with --out.")
        yield Copies(None, [None], {})
        return
    if findings and not is_json(out):
        raise InputError(f"{out}: --findings writes JSON Lines, identifiers and all. End the name in .jsonl.")
    names = {}
    if several:
        check_distinct(plan.inputs.paths, given := copy_names(plan.inputs.names()))
        if any(suffix_of(out) == suffix_of(name) != "" for name in given):
            raise InputError(f"{out}: each of several files gets a copy of its own. Give --out a folder's name.")
        names = {name: rename(name) for name in given}
    elif isinstance(first, FolderRewriter) and not findings:
        names = {name: rename(name) for name in first.names.values()}
        first.names = {source: names[name] for source, name in first.names.items()}
    elif not findings:
        check_same_format(first, out)
    owns, private = set(names.values()).__contains__ if names else None, private or findings
    with staged(
        out, overwrite=plan.overwrite, inputs=protected, owns=owns, resume=plan.resume, private=private
    ) as stage:
        for name in names.values() if several else ():
            (stage.path / name).parent.mkdir(parents=True, exist_ok=True)
        yield Copies(stage, [stage.path / name for name in names.values()] if several else [stage.path], names)
