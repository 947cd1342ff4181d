"""Which tables `--vectors` stands for."""

from collections import Counter
from collections.abc import Iterable

import regex

_BY_SCRIPT = (
    (regex.compile(r"\p{Latin}"), "google-bert/bert-base-uncased"),
    (regex.compile(r"\p{Han}"), "google-bert/bert-base-chinese"),
    (regex.compile(r"\p{L}"), "google-bert/bert-base-multilingual-cased"),
)
# Below this share of the words, a script's table costs more in size than its few words can teach.
_LEAST_SHARE = 0.05


def choose_sources(setting: str, tokens: Iterable[str]) -> list[str]:
    """Model names or folders. `auto` gives one for each script that the data really uses."""
    if setting == "none":
        return []
    if setting != "auto":
        return [source.strip() for source in setting.split(",")]
    words = Counter[str]()
    for token, count in Counter(tokens).items():
        if source := next((source for script, source in _BY_SCRIPT if script.match(token)), None):
            words[source] += count
    return [source for _, source in _BY_SCRIPT if words[source] > _LEAST_SHARE * words.total()]
