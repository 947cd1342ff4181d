"""The model folder: a manifest, one file of weights, ONNX graphs and tokenizers."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from seqloom.errors import InputError, offer, require_segmenter
from seqloom.io.staging import write_whole
from seqloom.runtime import hub
from seqloom.text.features import Keys, Vocabulary
from seqloom.text.tables import PieceTable, Pretrained, Table, WordTable
from seqloom.text.units import Units, make_units
from seqloom.text.windows import Mask
from seqloom.version import __version__

FORMAT = 2
"""The latest. A model that needs nothing of it is written in format 1."""
MANIFEST = "manifest.json"
WEIGHTS = "weights.safetensors"
UNITS = "units.json"
BACKBONE_GRAPH, BACKBONE_PIECES = "backbone.onnx", "backbone.json"
PARTS = ("small", "large")
"""The folders inside a cascade's."""
BUILT_IN = Path(__file__).parents[1] / "builtin"
OWN_FILES = re.compile(
    r"(small/|large/)?((manifest|units|backbone|pieces-\d+)\.json|weights\.safetensors|(encoder|head|backbone)\.onnx)"
)

_NEW_IN_FORMAT_2 = {"backbone", "cascade"}
_DTYPES = {"F32": np.float32, "I8": np.int8, "I64": np.int64}


@dataclass(frozen=True, kw_only=True)
class Manifest:
    task: str
    labels: list[str]
    per_word: bool = False
    multi_label: bool = False
    vocabulary: int = 0
    """How many units a language model knows."""
    settings: dict[str, Any]
    encoder: dict[str, Any]
    """Its `output_width`, `receptive_field` and `encoder_parameters`, and whether it is `causal`."""
    vectors: list[str]
    """Where each pretrained table came from."""
    graphs: dict[str, dict[str, Any]]
    """Each graph's file, inputs and outputs."""
    calibration: Sequence[float] = (1.0, 0.0)
    """The slope and the shift of a `Calibration`."""
    consistency: float = 0.0
    """How much a tagger heeds a word's other mentions in its document."""
    parameters: int
    """Those that were trained; pretrained tables are not counted."""
    training: dict[str, Any]
    backbone: dict[str, Any] = field(default_factory=dict)
    """The shape of its pretrained transformer, if it has one."""
    cascade: dict[str, float] = field(default_factory=dict)
    """If it is two models: the `bar` of doubt at which the large one is asked, and the `weight` of its answer."""

    # These three are kept under `training`, since format 1 has room for no other key.
    @property
    def threshold(self) -> float:
        """The score over which one of several labels is given, if it was fitted, and otherwise 0."""
        return self.training.get("threshold", 0.0)

    @property
    def familiarity(self) -> float:
        """What is usual for a classifier's own kind of text, or 0 if it does not heed that."""
        return self.training.get("familiarity", 0.0)

    @property
    def added_familiarity(self) -> dict[str, float]:
        """What is usual for each label that `--init` added. Learned from fewer texts, it has fewer known words."""
        return self.training.get("added_familiarity", {})

    @property
    def depth(self) -> int:
        """Its layers. A bag on a backbone is none, since it only passes the vectors on."""
        is_bare = self.backbone and self.settings["encoder"] == "bag"
        return self.backbone.get("layers", 0) + (0 if is_bare else self.settings.get("layers", 1))


def table_tensors(name: str, table: Table) -> dict[str, NDArray[Any]]:
    return {f"{name}.codes": table.codes, f"{name}.scales": table.scales}


def model_files(
    tensors: Mapping[str, NDArray[Any]], others: Mapping[str, bytes], pretrained: list[Pretrained]
) -> dict[str, bytes]:
    """The contents of a model's files, all but the manifest, by name."""
    tensors, files = dict(tensors), dict(others)
    for index, each in enumerate(pretrained):
        tensors |= table_tensors(f"pretrained.{index}", each.table)
        if isinstance(each, PieceTable):
            files[f"pieces-{index}.json"] = each.tokenizer_json.encode()
        elif isinstance(each, WordTable):
            tensors[f"pretrained.{index}.keys"] = each.vocabulary.keys
    contiguous = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    return files | {WEIGHTS: safetensors.numpy.save(contiguous)}


def manifest_file(manifest: Manifest, files: Mapping[str, bytes]) -> bytes:
    """The manifest, sealed with each file's checksum and a fingerprint of the whole."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in sorted(files.items())}
    fields = {name: value for name, value in asdict(manifest).items() if value or name not in _NEW_IN_FORMAT_2}
    format = FORMAT if fields.keys() & _NEW_IN_FORMAT_2 else 1
    record = {"format": format, "written_by": __version__, **fields, "files": checksums}
    sealed = json.dumps(record | {"fingerprint": _fingerprint(record)}, ensure_ascii=False, indent=1)
    return sealed.encode(errors="backslashreplace") + b"\n"


def _fingerprint(record: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(record, sort_keys=True).encode()).hexdigest()


def is_model_file(name: Path) -> bool:
    return bool(OWN_FILES.fullmatch(name.as_posix()))


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        write_whole(folder / name, content)


def locate(path: Path) -> Path:
    """`builtin:NAME` is a model inside the package."""
    if not str(path).startswith("builtin:"):
        return path
    names = [f"builtin:{each.parent.name}" for each in BUILT_IN.glob(f"*/{MANIFEST}")]
    if str(path) not in names:
        raise InputError(f"{path}: there is no such built-in model. {offer(str(path), names)}")
    return BUILT_IN / str(path).removeprefix("builtin:")


class Folder:
    """A model folder whose format we know and whose files are whole."""

    def __init__(self, source: str | os.PathLike[str], *, download: bool = True) -> None:
        path = Path(source)
        self.name, is_remote = str(path), hub.is_hub_name(source if isinstance(source, str) else path.as_posix())
        self.path = path = hub.fetch(path, MANIFEST, OWN_FILES, download=download) if is_remote else locate(path)
        record = self._read_manifest()
        self.fingerprint: str = record.pop("fingerprint", "")
        if self.fingerprint != _fingerprint(record):
            raise self._damaged(MANIFEST, "it was changed after it was written")
        self.format: int = record.pop("format")
        self.written_by: str = record.pop("written_by")
        checksums = record.pop("files")
        self.file_names: list[str] = [MANIFEST, *checksums]
        for name, checksum in checksums.items():
            self._verify(name, checksum)
        self.parts = [Folder(path / part) for part in PARTS if record.get("cascade")]
        self.size = sum((path / name).stat().st_size for name in self.file_names)
        self.manifest = Manifest(**record)
        self.tensors = {} if self.parts else _map_tensors(path / WEIGHTS)

    def describe(self) -> dict[str, Any]:
        manifest = self.manifest
        kind = {"tag": "per_word", "classify": "multi_label", "lm": "vocabulary"}.get(manifest.task)
        return {
            "task": manifest.task,
            "labels": list(manifest.labels),
            **({kind: getattr(manifest, kind)} if kind else {}),
            "encoder": manifest.settings["encoder"],
            **manifest.encoder,
            "vectors": list(manifest.vectors),
            **{name: dict(own) for name in sorted(_NEW_IN_FORMAT_2) if (own := getattr(manifest, name))},
            "parameters": manifest.parameters,
            "bytes": self.size,
            "format": self.format,
            "written_by": self.written_by,
            "fingerprint": self.fingerprint,
            "settings": dict(manifest.settings),
            "training": dict(manifest.training),
        }

    def read_files(self) -> dict[str, bytes]:
        return {name: (self.path / name).read_bytes() for name in self.file_names}

    def has_learned(self, keys: Keys) -> Mask:
        """Of the `text_keys` of some texts. The first release's models kept none."""
        return self.parts[1].has_learned(keys) if self.parts else np.isin(keys, self.tensors.get("texts.keys", []))

    def table(self, name: str) -> Table:
        return Table(self.tensors[f"{name}.codes"], self.tensors[f"{name}.scales"])

    def pretrained(self) -> list[Pretrained]:
        tables: list[Pretrained] = []
        for index, source in enumerate(self.manifest.vectors):
            table, keys = self.table(f"pretrained.{index}"), self.tensors.get(f"pretrained.{index}.keys")
            if keys is None:
                tables.append(PieceTable(source, table, (self.path / f"pieces-{index}.json").read_text("utf-8")))
            else:
                tables.append(WordTable(source, table, Vocabulary(keys)))
        return tables

    def units(self) -> Units:
        """Of a language model."""
        unit, segmenter = (self.manifest.settings[name] for name in ("unit", "segmenter"))
        if (unit, segmenter) == ("word", "jieba"):
            require_segmenter()
        return make_units(unit, segmenter, **json.loads((self.path / UNITS).read_bytes()))

    def _read_manifest(self) -> dict[str, Any]:
        try:
            record = json.loads((self.path / MANIFEST).read_bytes())
        except (FileNotFoundError, NotADirectoryError) as error:
            raise self._not_a_model() from error
        except OSError as error:
            raise self._damaged(MANIFEST, str(error.strerror)) from error
        except (ValueError, RecursionError) as error:
            raise self._damaged(MANIFEST, "it is not valid JSON") from error
        if not isinstance(record, dict) or not isinstance(record.get("format"), int):
            raise self._damaged(MANIFEST, "it names no format")
        if record["format"] > FORMAT:
            raise InputError(
                f"{self.path}: the model is in format {record['format']}, from a newer seqloom; "
                f"version {__version__} reads formats up to {FORMAT}. Upgrade seqloom."
            )
        return record

    def _verify(self, name: str, checksum: str) -> None:
        if not OWN_FILES.fullmatch(name):
            raise self._damaged(MANIFEST, f"it names a foreign file, {name}")
        if "/" in name and not name.endswith(MANIFEST):  # its own manifest vouches for it
            return
        try:
            with (self.path / name).open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() != checksum:
                    raise self._damaged(name, "it does not match its checksum")
        except OSError as error:
            raise self._damaged(name, str(error.strerror)) from error

    def _not_a_model(self) -> InputError:
        if self.path.suffix == ".partial" or Path(f"{self.path}.partial").exists():
            cause = "its training has not finished. Wait for it, or run that command again with --resume."
        elif not self.path.exists():
            cause = "there is no such folder. Check the path, or make a model with `seqloom train`."
        else:
            cause = f"it holds no {MANIFEST}. Name the folder that `seqloom train --out` wrote."
        return InputError(f"{self.path}: not a model: {cause}")

    def _damaged(self, name: str, cause: str) -> InputError:
        return InputError(
            f"{self.path / name}: the model is damaged: {cause}. Copy the whole folder again, or train it anew."
        )


def _map_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """Read-only views of a safetensors file. Its library copies each tensor; processes can share a map."""
    raw = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    return {
        name: raw[start:][slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in json.loads(raw[8:start].tobytes()).items()
    }
