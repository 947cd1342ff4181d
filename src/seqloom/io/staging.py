"""An output appears whole or not at all. Until then the work lives in `OUT.partial`, under a lock.

What a stopped run can go on from is kept there too, beside a record of what that run was.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from seqloom.errors import InputError, writing
from seqloom.io.findings import quote
from seqloom.io.folders import LITTER, is_inside

START_OVER = "or leave out --resume and add --overwrite to start again."
_IDENTITY = "identity.json"


class Stage:
    def __init__(self, out: Path, *, overwrite: bool, resume: bool) -> None:
        self.out, self._overwrite, self._resume = out, overwrite, resume
        # Beside the real file, even if `out` is a link, so that renaming stays within one file system.
        self.target = out.resolve()
        self.partial = Path(f"{self.target if out.is_symlink() or out.name in ('', '..') else out}.partial")
        self.path = self.partial / "new" / (out.name if out.name not in ("", "..") else "out")
        """Where to write. It becomes `out` when the work has ended well."""
        self.kept = self.partial / "kept"
        """A folder that outlives a stopped run."""

    @property
    def is_unfinished(self) -> bool:
        return any(path.name != _IDENTITY and path.suffix != ".unfinished" for path in self.kept.glob("*"))

    def refuse_unfinished(self) -> None:
        """For work that is too dear to start again unasked."""
        if self.is_unfinished and not (self._resume or self._overwrite):
            raise InputError(
                f"{self.partial}: holds an unfinished run. Add --resume to go on with it, or --overwrite to start "
                "again."
            )

    def begin(self, identity: Mapping[str, Any]) -> None:
        """Empty `kept`, unless it is this run's. `identity` has all that the work depends on, by its name in a message.

        To resume another run is an error.
        """
        identity, earlier = json.loads(json.dumps(identity)), None
        if self.is_unfinished:
            earlier = {}
            with suppress(OSError, ValueError, TypeError):
                earlier = dict(json.loads((self.kept / _IDENTITY).read_bytes()))
        if earlier == identity and (self._resume or not self._overwrite):
            return
        if earlier == {} and self._resume:
            raise InputError(f"{self.partial}: the checkpoint is damaged. Restore it from a copy, {START_OVER}")
        if earlier and self._resume:
            changed = next(name for name in (*identity, *earlier) if earlier.get(name) != identity.get(name))
            raise self.cannot_resume(changed, f" (it was {earlier.get(changed)})" * changed.startswith("the setting"))
        with writing(self.partial):
            _fresh_folder(self.kept)
        write_whole(self.kept / _IDENTITY, json.dumps(identity).encode())

    def cannot_resume(self, changed: str, detail: str = "") -> InputError:
        return InputError(
            f"{self.partial}: cannot resume: {changed} has changed{detail}. Run the same command on the same files, "
            f"{START_OVER}"
        )


@contextmanager
def staged(
    out: Path,
    *,
    overwrite: bool,
    inputs: Iterable[Path] = (),
    owns: Callable[[Path], bool] | None = None,
    resume: bool = False,
    private: bool = False,
    flag: str = "--out",
) -> Iterator[Stage]:
    """Check the destination, lock it, and put the stage's `path` there at the end.

    With `owns` it is a folder, which replaces another only if `owns` knows every file in that, by its relative path.
    Only its owner can read a `private` one, where the system has such modes.
    """
    stage = Stage(out, overwrite=overwrite, resume=resume)
    target, replaced = stage.target, stage.partial / "replaced"

    def check() -> None:
        if _is_taken(out, owns, flag) and not overwrite:
            raise InputError(f"{out}: already exists. Add --overwrite to replace it, or choose another {flag}.")

    def tidy() -> None:
        if replaced.exists() and not target.exists():  # moved aside, and never replaced
            replaced.rename(target)
        for folder in (stage.path.parent, replaced, *[stage.kept] * (not stage.is_unfinished)):
            shutil.rmtree(folder, ignore_errors=True)

    _protect(inputs, stage, flag)
    with writing(out):
        check()
        with _locked(stage.partial, flag):
            try:
                tidy()
                check()
                _fresh_folder(stage.path.parent)
                if owns:
                    stage.path.mkdir(0o700 if private else 0o777)
                yield stage
                check()  # the work may have taken long enough for something to appear
                if owns and target.exists():
                    target.rename(replaced)
                elif not owns:
                    _seal(stage.path, private=private)
                stage.path.replace(target)
                shutil.rmtree(stage.kept, ignore_errors=True)
            finally:
                with suppress(OSError):
                    tidy()


def _is_taken(out: Path, owns: Callable[[Path], bool] | None, flag: str) -> bool:
    """Whether an earlier output is there. Anything else in its place is an error."""
    if not out.exists():
        return False
    if owns is None:
        if out.is_dir():
            raise InputError(f"{out}: this is a folder. Give {flag} a file's name.")
        return True
    if not out.is_dir():
        raise InputError(f"{out}: this is a file, and the output is a folder. Choose another {flag}.")
    held = sorted(path.relative_to(out) for path in out.rglob("*") if not path.is_dir() and path.name not in LITTER)
    if foreign := next((path for path in held if not owns(path)), None):
        raise InputError(
            f"{out}: already exists and holds other files, such as {quote(foreign.as_posix())}. Not even --overwrite "
            f"deletes those. Move them away, or choose another {flag}."
        )
    return bool(held)


def _fresh_folder(path: Path) -> None:
    """Without what a killed run left, and closed to other users while the work is in it."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(0o700)


def _seal(path: Path, *, private: bool) -> None:
    if private:
        path.chmod(0o600)
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _protect(inputs: Iterable[Path], stage: Stage, flag: str) -> None:
    for path in inputs:
        if is_inside(path, stage.out) or is_inside(path, stage.partial):
            raise InputError(f"{stage.out}: the input {path} is or lies inside this. Choose another {flag}.")
        if path.is_dir() and is_inside(stage.out, path):
            raise InputError(f"{stage.out}: lies inside {path}, which is being read. Choose another {flag}.")


@contextmanager
def _locked(partial: Path, flag: str) -> Iterator[None]:
    """Make the folder and keep other writers out of it. It goes afterwards, if nothing else is left in it."""
    from filelock import FileLock, Timeout  # slow to import, and most commands write no file

    lock_file = partial / "lock"
    with writing(partial):
        partial.mkdir(parents=True, exist_ok=True)
        lock = FileLock(lock_file)
        try:
            lock.acquire(timeout=0)
        except Timeout as error:
            raise InputError(
                f"{partial}: another process is writing this. Wait for it, or choose another {flag}."
            ) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            if set(partial.iterdir()) <= {lock_file}:
                lock_file.unlink(missing_ok=True)
                partial.rmdir()


def write_whole(path: Path, content: bytes) -> None:
    """Put `content` on the disk under `path`, or leave what was there."""
    unfinished = path.with_name(f"{path.name}.unfinished")
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        try:
            unfinished.write_bytes(content)
            _seal(unfinished, private=False)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
