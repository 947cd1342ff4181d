"""A Hugging Face model, run on texts of any length in batches of like length."""

import hashlib
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub.errors import GatedRepoError
from torch import Tensor

from seqloom.errors import InputError
from seqloom.io.hub_names import GATED, may_be_hub_name
from seqloom.io.output import encodable
from seqloom.text.windows import Batch, Indices, Windows

_HEADS = {"tag": "ForTokenClassification", "classify": "ForSequenceClassification"}
_LONGEST_WINDOW = 512
_ADVICE = (
    "Give --teacher one of your models, or the name or folder of a Hugging Face model with safetensors weights "
    "and a tokenizer.json or vocab.txt."
)


class Pieces(NamedTuple):
    """Some texts' pieces, end to end."""

    ids: Indices
    extents: Indices
    """(pieces, 2), each in its own text."""
    bounds: Indices
    windows: Windows

    def owners(self, batch: Batch) -> Indices:
        """The text that each window is of."""
        return np.searchsorted(self.bounds, batch.positions[:, 0], side="right") - 1


class Transformer:
    def __init__(self, source: str, task: str) -> None:
        folder = Path(source).expanduser()
        self.source, self._task = str(folder) if folder.is_dir() else source, task
        self.name = folder.resolve().name if folder.is_dir() else source
        if not (folder.is_dir() or may_be_hub_name(source)):
            raise InputError(f"--teacher {source}: there is no such folder. Check the path. {_ADVICE}")
        with self._loading():
            self.config = transformers.AutoConfig.from_pretrained(self.source, trust_remote_code=False)
            tokenizer: Any = transformers.AutoTokenizer.from_pretrained(self.source, trust_remote_code=False)
            self._tokenizer = tokenizer.backend_tokenizer
        kinds = {kind for kind, head in _HEADS.items() for name in self.config.architectures or () if head in name}
        if kinds - {task}:
            raise InputError(f"--teacher {source}: this model's task is '{kinds.pop()}', not '{task}'. Name another.")
        if kinds and self.config.num_labels == 1 and self.config.problem_type != "multi_label_classification":
            raise InputError(
                f"--teacher {source}: it gives one number for each text, as a ranker or a regression model does, and "
                "no labels. Name a classifier or a plain encoder."
            )
        self.is_ready = bool(kinds)
        """Whether it has a head for the task."""
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        framed = self._tokenizer.encode("a")
        own = np.flatnonzero(np.logical_not(framed.special_tokens_mask))
        self._opening, self._closing = framed.ids[: own[0]], framed.ids[own[-1] + 1 :]
        self._padding = self.config.pad_token_id or 0
        # Some models number their positions from 2.
        longest = min(_LONGEST_WINDOW, getattr(self.config, "max_position_embeddings", _LONGEST_WINDOW) - 2)
        self._window = longest - len(self._opening) - len(self._closing)

    def load(self, **head: Any) -> None:
        """`head` describes a new one, for a model that has none."""
        with self._loading():
            kind = getattr(transformers, f"AutoModel{_HEADS[self._task]}")
            options = {"use_safetensors": True, "trust_remote_code": False, "dtype": torch.float32}
            model, loaded = kind.from_pretrained(self.source, output_loading_info=True, **options, **head)
        if not head and loaded["missing_keys"]:
            raise InputError(
                f"--teacher {self.source}: its weights lack {min(loaded['missing_keys'])}, so its answers would be "
                "random. Name a model that was saved with its head."
            )
        self.model = model.eval()
        self.bytes = sum(weight.nbytes for weight in self.model.parameters())

    def digest(self) -> str:
        digest = hashlib.sha256(f"{self._tokenizer.to_str()}{self.model.config.id2label}".encode())
        for weight in self.model.parameters():
            digest.update(weight.numpy(force=True).data)
        return digest.hexdigest()

    def cut(self, texts: Sequence[str]) -> Pieces:
        """A text of which the tokenizer keeps nothing gets one piece of padding, so that each has an answer."""
        encodings = self._tokenizer.encode_batch(list(map(encodable, texts)), add_special_tokens=False)
        ids = [each.ids or [self._padding] for each in encodings]
        extents = [extent for each in encodings for extent in each.offsets or [(0, 0)]]
        bounds = np.cumsum([0, *map(len, ids)])
        windows = Windows(bounds, size=self._window, margin=self._window // 8)
        return Pieces(np.concatenate(ids), np.array(extents), bounds, windows)

    def logits(self, pieces: Pieces, batch: Batch) -> Tensor:
        """(windows, time, tags) or (windows, labels)"""
        lengths, first = batch.mask.sum(axis=1), len(self._opening)
        steps = np.arange(first + batch.mask.shape[1] + len(self._closing))
        ids = np.full((len(lengths), len(steps)), self._padding)
        ids[:, :first] = self._opening
        ids[:, first : first + batch.mask.shape[1]][batch.mask] = pieces.ids[batch.positions[batch.mask]]
        for nth, closing in enumerate(self._closing):
            ids[np.arange(len(ids)), first + lengths + nth] = closing
        real = steps < first + lengths[:, None] + len(self._closing)
        inputs = {"input_ids": ids, "attention_mask": real.astype(np.int64)}
        logits = self.model(**{name: torch.as_tensor(each, device=self.model.device) for name, each in inputs.items()})[
            0
        ]
        return logits.float() if logits.ndim == 2 else logits[:, first : first + batch.mask.shape[1]].float()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """Transformers reports on every weight that it loads, and fails in its own words and its dependencies'."""
        # Otherwise, a model with only pickled weights makes it ask the hub to convert them, in the user's name.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        logging: Any = transformers.logging
        level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except Exception as error:
            if isinstance(error.__cause__ or error, GatedRepoError):
                raise InputError(f"--teacher {self.source}: {GATED}") from error
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(f"--teacher {self.source}: cannot load it: {cause}. {_ADVICE}") from error
        finally:
            logging.set_verbosity(level)
            if bars:
                logging.enable_progress_bar()
