"""A run's whole state in one safetensors file, so that it can go on exactly where it was."""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from seqloom.errors import InputError
from seqloom.io.staging import START_OVER, write_whole
from seqloom.training.process_group import ProcessGroup
from seqloom.training.tasks.task import Task
from seqloom.version import __version__

Parts = dict[str, dict[str, Tensor]]


class Checkpoint:
    """With no `folder`, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder and folder / "checkpoint.safetensors"

    def save(self, parts: Parts, progress: dict[str, Any]) -> None:
        if self._path is not None:
            tensors = {f"{part}/{name}": tensor.cpu() for part in parts for name, tensor in parts[part].items()}
            write_whole(self._path, safetensors.torch.save(tensors, {"progress": json.dumps(progress)}))

    def load(self, group: ProcessGroup) -> tuple[Parts, dict[str, Any]] | None:
        """What the main process saved, unless nothing was."""
        progress, tensors = map(group.broadcast, self._read())
        if not progress:
            return None
        parts: Parts = {}
        for key, tensor in safetensors.torch.load(tensors).items():
            part, name = key.split("/")
            parts.setdefault(part, {})[name] = tensor.clone()
        return parts, json.loads(progress)

    def _read(self) -> tuple[bytes, bytes]:
        """The progress and the tensors."""
        if self._path is None or not self._path.exists():
            return b"", b""
        try:
            with safe_open(self._path, framework="pt") as file:
                progress = json.loads(file.metadata()["progress"])
            tensors = self._path.read_bytes()
        except (SafetensorError, OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self._path}: the checkpoint is damaged ({error}). Restore it from a copy, {START_OVER}"
            ) from error
        return json.dumps(progress).encode(), tensors

    def discard(self) -> None:
        if self._path is not None:
            self._path.unlink(missing_ok=True)


def identity_of(task: Task[Any], processes: int) -> dict[str, Any]:
    """All that a run depends on."""
    vectors = hashlib.sha256()
    for each in task.pretrained:
        vectors.update(each.table.codes.tobytes())
    if task.backbone:
        vectors.update(task.backbone.table.codes.tobytes())
    return {
        "seqloom's version": __version__,
        "the task": task.name,
        **{f"the setting {name}": value for name, value in task.settings.to_dict(task.name).items()},
        "the input": task.digest(),
        "the table of vectors": vectors.hexdigest(),
        "the --init model": "" if task.parent is None else task.parent.folder.fingerprint,
        "the number of processes": processes,
    }
