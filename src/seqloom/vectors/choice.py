"""Which tables `--vectors` stands for."""

from collections import Counter
from pathlib import Path

import numpy as np
import regex

from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import Pretrained
from seqloom.vectors.pretrained import load_table
from seqloom.vectors.words import load_words

VECTOR_LIMIT = 200_000
"""How many words of a file of vectors are read, unless the user says."""
MULTILINGUAL = "google-bert/bert-base-multilingual-cased"

_BY_SCRIPT = (
    (regex.compile(r"\p{Latin}"), "google-bert/bert-base-uncased"),
    (regex.compile(r"\p{Han}"), "google-bert/bert-base-chinese"),
    (regex.compile(r"\p{L}"), MULTILINGUAL),
)
# Below this share of the words, a script's table costs more in size than its few words can teach.
_LEAST_SHARE = 0.05


def choose_sources(setting: str, tokens: Occurrences) -> list[str]:
    """Model names, folders or files. `auto` gives one for each script that the data really uses."""
    if setting in ("none", "onehot"):
        return []
    if Path(setting).expanduser().exists() and setting != "auto":  # a name may hold a comma
        return [setting]
    named = [source.strip() for source in setting.split(",")]
    return list(dict.fromkeys(each for name in named for each in (_by_script(tokens) if name == "auto" else [name])))


def _by_script(tokens: Occurrences) -> list[str]:
    words = Counter[str]()
    for token, count in zip(tokens.forms, np.bincount(tokens.form_at).tolist(), strict=True):
        if source := next((source for script, source in _BY_SCRIPT if script.match(token)), None):
            words[source] += count
    return [source for _, source in _BY_SCRIPT if words[source] > _LEAST_SHARE * words.total()]


def load_source(source: str, *, width: int, limit: int) -> Pretrained:
    path = Path(source).expanduser()
    return load_words(path, width=width, limit=limit) if path.is_file() else load_table(source, width=width)
