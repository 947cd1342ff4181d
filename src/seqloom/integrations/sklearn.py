"""A classifier of texts for scikit-learn."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from seqloom.api.training import train
from seqloom.errors import InputError

__all__ = ["TextClassifier"]


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes raw texts, with one class for each. None leaves a setting at its default, and `settings` holds any others.

    Once fitted, `model_` is the seqloom model. Its labels are `classes_` as strings.
    """

    def __init__(
        self,
        *,
        preset: str | None = None,
        encoder: str | None = None,
        vectors: str | None = None,
        width: int | None = None,
        epochs: int | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.preset, self.encoder, self.vectors, self.width, self.epochs = preset, encoder, vectors, width, epochs
        self.settings, self.random_state, self.threads = settings, random_state, threads

    def fit(self, X: Any, y: Any) -> Self:
        texts, y = _texts(X), column_or_1d(y, warn=True)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        classes = np.unique(y)
        named = self.get_params(deep=False) | {"settings": None, "random_state": None, "seed": self.random_state}
        options = {"quiet": True, **(self.settings or {})}
        options |= {name: _plain(value) for name, value in named.items() if value is not None}
        rows = [{"text": text, "label": str(label)} for text, label in zip(texts, y, strict=True)]
        model = train("classify", rows, **options)
        if changed := sorted({*map(str, classes)} - {*model.labels}):
            raise InputError(f"y: seqloom reads the class '{changed[0]}' under another name. Encode y as numbers.")
        # Only now, since scikit-learn takes either for a sign that fitting went well.
        self.classes_, self.model_ = classes, model
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        labels = list(map(str, self.classes_))
        scores = np.array([[each.scores[label] for label in labels] for each in self.model_.stream(_texts(X))])
        scores = scores.reshape(-1, len(labels))
        return scores / scores.sum(axis=1, keepdims=True)  # they were rounded

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def _plain(value: Any) -> Any:
    """A search's grid may hold NumPy's numbers."""
    return value.item() if isinstance(value, np.generic) else value


def _texts(given: Any) -> list[str]:
    column = np.asarray(given if hasattr(given, "shape") or isinstance(given, str) else list(given), dtype=object)
    if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise InputError("X: give a list of texts, or one column of them, with no vectorizer before this step.")
    texts = column.ravel().tolist()
    if odd := next(((at, text) for at, text in enumerate(texts) if not isinstance(text, str)), None):
        raise InputError(f"X: row {odd[0]} holds {type(odd[1]).__name__}. Give a string, and '' for a missing text.")
    return list(map(str, texts))
