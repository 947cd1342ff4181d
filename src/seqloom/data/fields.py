"""Finding the text and the label among a table's columns or a row's keys."""

from collections.abc import Iterable, Sequence

TEXT_NAMES = (
    *("text", "sentence", "review", "content", "comment", "message", "question", "query", "note", "body"),
    *("文本", "文字", "內容", "内容", "句子", "評論", "评论"),
)
LABEL_NAMES = (
    *("label", "labels", "category", "class", "intent", "sentiment", "topic", "target"),
    *("標籤", "标签", "類別", "类别", "分類", "分类"),
)


def find_field(names: Iterable[str], chosen: str | None, usual: Sequence[str]) -> str | None:
    """The name that the user chose or, without a choice, the first usual one. Case and spaces aside."""
    by_key = {name.strip().casefold(): name for name in names}
    wanted = usual if chosen is None else [chosen.strip().casefold()]
    return next((by_key[key] for key in wanted if key in by_key), None)


def clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    """Labels stay text, so `01` and `NA` survive. Only blanks, repeats and outer spaces go."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, labels))))
