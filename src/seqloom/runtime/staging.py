"""An output appears whole or not at all. Until then the work lives in `OUT.partial`, under a lock."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from seqloom.errors import InputError, writing
from seqloom.runtime.folder import OWN_FILES

_FILE_BROWSERS_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class Stage:
    """The unfinished work for one destination."""

    def __init__(self, out: Path, *, overwrite: bool) -> None:
        self.out = out
        self.overwrite = overwrite
        # Beside the real folder, even if `out` is a link, so that renaming stays within one file system.
        self._target = out.resolve()
        self.partial = Path(f"{self._target if out.is_symlink() or not out.name else out}.partial")
        self.checkpoint = self.partial / "checkpoint.safetensors"
        self.model = self.partial / "model"
        self._replaced = self.partial / "replaced"

    def check_destination(self) -> None:
        if not self.out.exists():
            return
        if not self.out.is_dir():
            raise InputError(f"{self.out}: this is a file, and a model is a folder. Choose another --out.")
        names = sorted({entry.name for entry in self.out.iterdir()} - _FILE_BROWSERS_LITTER)
        if foreign := [name for name in names if not OWN_FILES.fullmatch(name)]:
            raise InputError(
                f"{self.out}: already exists and holds {foreign[0]}, which is no part of a model. Not even "
                "--overwrite deletes other files. Move them away, or choose another --out."
            )
        if names and not self.overwrite:
            raise InputError(f"{self.out}: already exists. Add --overwrite to replace it, or choose another --out.")

    def write_model(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_whole(self.model / name, content)

    def publish(self) -> None:
        self.check_destination()  # again: training takes long enough for a folder to appear
        with writing(self.out):
            if self._target.exists():
                self._target.rename(self._replaced)
            self.model.rename(self._target)
        self.checkpoint.unlink(missing_ok=True)

    def tidy(self) -> None:
        """Leave only the checkpoint. A model that was moved aside and never replaced goes back."""
        if self._replaced.exists() and not self._target.exists():
            self._replaced.rename(self._target)
        for folder in (self._replaced, self.model):
            shutil.rmtree(folder, ignore_errors=True)
        _unfinished(self.checkpoint).unlink(missing_ok=True)


@contextmanager
def staged(out: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[Stage]:
    """Check the destination and lock its stage. Afterwards only a checkpoint keeps `OUT.partial` alive."""
    stage = Stage(out, overwrite=overwrite)
    _protect(inputs, out, stage.partial)
    with writing(stage.partial):
        stage.check_destination()
    with _locked(stage.partial):
        try:
            with writing(stage.partial):
                stage.tidy()
                stage.check_destination()
            yield stage
        finally:
            with suppress(OSError):
                stage.tidy()


def kept_folder(out: Path) -> Path:
    """For what should outlive a stopped run of `staged_file` or `staged_folder`. It goes when the output is whole."""
    return Path(f"{out.resolve()}.partial") / "kept"


@contextmanager
def staged_file(
    out: Path, *, overwrite: bool, inputs: Iterable[Path], flag: str = "--out", private: bool = False
) -> Iterator[Path]:
    """A path to write, in a folder of its own, that becomes `out` when the work has ended well.

    Only its owner can read a `private` one.
    """
    target = out.resolve()
    partial = Path(f"{target}.partial")
    _protect(inputs, out, partial, flag)
    if target.is_dir():
        raise InputError(f"{out}: this is a folder. Give {flag} a file's name.")
    if target.exists() and not overwrite:
        raise InputError(f"{out}: already exists. Add --overwrite to replace it, or choose another {flag}.")
    with _locked(partial):
        unfinished = partial / "file" / out.name
        try:
            with writing(partial):
                _fresh_folder(unfinished.parent)
            yield unfinished
            with writing(out):
                if private:
                    unfinished.chmod(0o600)
                _flush(unfinished)
                unfinished.replace(target)
            shutil.rmtree(kept_folder(out), ignore_errors=True)
        finally:
            shutil.rmtree(unfinished.parent, ignore_errors=True)


@contextmanager
def staged_folder(
    out: Path, is_own: Callable[[Path], bool], *, overwrite: bool, inputs: Iterable[Path], private: bool = False
) -> Iterator[Path]:
    """The same for a folder. It replaces one only if `is_own` knows every file in it, by its relative path."""
    target = out.resolve()
    partial = Path(f"{target}.partial")
    unfinished, replaced = partial / "file" / "new", partial / "replaced"

    def check() -> None:
        if target.exists() and not target.is_dir():
            raise InputError(f"{out}: this is a file, and the output is a folder. Choose another --out.")
        held = {path.relative_to(target) for path in target.rglob("*") if not path.is_dir()}
        if not all(is_own(path) or path.name in _FILE_BROWSERS_LITTER for path in held):
            raise InputError(f"{out}: holds other files, which not even --overwrite deletes. Choose another --out.")
        if held and not overwrite:
            raise InputError(f"{out}: already exists. Add --overwrite to replace it, or choose another --out.")

    _protect(inputs, out, partial)
    check()
    with _locked(partial):
        try:
            with writing(partial):
                _fresh_folder(unfinished.parent)
                unfinished.mkdir(0o700 if private else 0o777)
            yield unfinished
            check()
            with writing(out):
                if target.exists():
                    shutil.rmtree(replaced, ignore_errors=True)
                    target.rename(replaced)
                unfinished.rename(target)
            shutil.rmtree(kept_folder(out), ignore_errors=True)
        finally:
            if replaced.exists() and not target.exists():
                replaced.rename(target)
            for folder in (unfinished.parent, replaced):
                shutil.rmtree(folder, ignore_errors=True)


def _fresh_folder(path: Path) -> None:
    """Without what a killed run left, and closed to other users while the work is in it."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(0o700)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _protect(inputs: Iterable[Path], out: Path, partial: Path, flag: str = "--out") -> None:
    for path in inputs:
        if any(path.resolve().is_relative_to(folder.resolve()) for folder in (out, partial)):
            raise InputError(f"{out}: the input {path} is or lies inside this. Choose another {flag}.")
        if path.is_dir() and out.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{out}: lies inside {path}, which is being read. Choose another {flag}.")


@contextmanager
def _locked(partial: Path) -> Iterator[None]:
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
                f"{partial}: another process is writing this. Wait for it, or choose another --out."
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
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        with _unfinished(path).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _unfinished(path).replace(path)


def _unfinished(path: Path) -> Path:
    return path.with_name(f"{path.name}.unfinished")
