"""A run's whole state in one safetensors file, so that it can go on exactly where it was."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from seqloom.errors import InputError
from seqloom.runtime.staging import write_whole
from seqloom.training.task import Task
from seqloom.training.team import Team
from seqloom.version import __version__

Parts = dict[str, dict[str, Tensor]]

_START_OVER = "or leave out --resume and add --overwrite to start again."


class Checkpoint:
    """With no `path`, nothing is kept."""

    def __init__(self, path: Path | None, task: Task[Any], *, processes: int = 1) -> None:
        self._path = path
        self._identity: dict[str, Any] = {"seqloom's version": __version__, "the task": task.name}
        self._identity |= {f"the setting {name}": value for name, value in task.settings.to_dict(task.name).items()}
        self._identity |= _digests(task) | {"the number of processes": processes if processes > 1 else None}

    @property
    def identity(self) -> str:
        return json.dumps(self._identity)

    def save(self, parts: Parts, progress: dict[str, Any]) -> None:
        if self._path is not None:
            tensors = {f"{part}/{name}": tensor.cpu() for part in parts for name, tensor in parts[part].items()}
            metadata = {"identity": self.identity, "progress": json.dumps(progress)}
            write_whole(self._path, safetensors.torch.save(tensors, metadata))

    def load(self, team: Team) -> tuple[Parts, dict[str, Any]] | None:
        """What the leader saved, unless nothing was."""
        progress, tensors = map(team.from_leader, self._read())
        if not progress:
            return None
        parts: Parts = {}
        for key, tensor in safetensors.torch.load(tensors).items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor.clone()
        return parts, json.loads(progress)

    def _read(self) -> tuple[bytes, bytes]:
        """The progress and the tensors. Refuses the state of a different run."""
        if self._path is None or not self._path.exists():
            return b"", b""
        try:
            with safe_open(self._path, framework="pt") as file:
                identity, progress = (json.loads(file.metadata()[key]) for key in ("identity", "progress"))
            tensors = self._path.read_bytes()
        except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._path}: the checkpoint is damaged ({error}). Restore it from a copy, {_START_OVER}"
            ) from error
        for name, value in self._identity.items():
            if identity.get(name) != value:
                was = f" (it was {identity.get(name)})" if "setting" in name else ""
                raise InputError(
                    f"{self._path.parent}: cannot resume: {name} has changed{was}. "
                    f"Run the same command on the same files, {_START_OVER}"
                )
        return json.dumps(progress).encode(), tensors

    def discard(self) -> None:
        if self._path is not None:
            self._path.unlink(missing_ok=True)


def _digests(task: Task[Any]) -> dict[str, str]:
    vectors = hashlib.sha256()
    for each in task.pretrained:
        vectors.update(each.table.codes.tobytes())
    parent = "" if task.parent is None else task.parent.folder.fingerprint
    return {"the input": task.digest(), "the table of vectors": vectors.hexdigest(), "the --init model": parent}
