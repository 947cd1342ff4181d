"""all-MiniLM-L6-v2, frozen, under logistic regression; and cleanlab on that."""

from functools import cache

import numpy as np
import torch
import transformers
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 32
_vectors: dict[str, np.ndarray] = {}


@cache
def _loaded() -> tuple:
    return transformers.AutoTokenizer.from_pretrained(_MODEL), transformers.AutoModel.from_pretrained(_MODEL)


@torch.inference_mode()
def embed(texts: list[str]) -> np.ndarray:
    """As Sentence Transformers does: the mean of the pieces, at unit length."""
    (tokenizer, model), new = _loaded(), sorted(set(texts) - _vectors.keys(), key=lambda text: (len(text), text))
    for start in range(0, len(new), _BATCH):
        batch = tokenizer(own := new[start : start + _BATCH], padding=True, truncation=True, return_tensors="pt")
        sums = (model(**batch)[0] * batch["attention_mask"][..., None]).sum(dim=1)
        _vectors.update(zip(own, torch.nn.functional.normalize(sums).numpy(), strict=True))
    return np.stack([_vectors[text] for text in texts])


def regression() -> LogisticRegression:
    return LogisticRegression(C=30, max_iter=1000)


def label_quality(texts: list[str], labels: list[str]) -> np.ndarray:
    """cleanlab's, from five folds. The lowest are its suspects."""
    numbers = np.unique(labels, return_inverse=True)[1]
    return get_label_quality_scores(
        numbers, cross_val_predict(regression(), embed(texts), numbers, method="predict_proba")
    )


def several_labels(texts: list[str], truth: np.ndarray, asked: list[str]) -> np.ndarray:
    """(asked, labels): whether each label is given, at the threshold that does best on a held-out fifth."""

    def probabilities(rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        found, seen = np.zeros((len(vectors), truth.shape[1])), truth[rows].any(axis=0)
        found[:, seen] = (
            OneVsRestClassifier(regression()).fit(embed(texts)[rows], truth[rows][:, seen]).predict_proba(vectors)
        )
        return found

    learned, held = next(KFold(5, shuffle=True, random_state=0).split(texts))
    found, wanted = probabilities(learned, embed(texts)[held]), truth[held]
    threshold = max(
        np.arange(0.02, 0.6, 0.01),
        key=lambda bar: (wanted & (found > bar)).sum() / (wanted.sum() + (found > bar).sum()),
    )
    return probabilities(np.arange(len(texts)), embed(asked)) > threshold
