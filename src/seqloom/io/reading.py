"""What a file does not say about itself, and the user does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from seqloom.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Reading:
    format: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    text_column: str | Sequence[str] | None = None
    label_column: str | None = None
    label_separator: str | None = None
    label_names: str | Sequence[str] | None = None
    """What the numbers 0, 1, 2 and so on stand for: a list, names parted by commas, or a file of them."""
    relabel: Mapping[str, str] | None = None
    """New names for labels. An old name may end in *, and an empty new one drops the label."""
    learned_columns: Sequence[str] = ()
    """The text columns that a model was trained on. They are read again wherever a file has them all."""

    def __post_init__(self) -> None:
        if self.label_separator == "":
            raise InputError("--label-separator: it is empty. Give the character that parts labels, such as '|'.")

    @classmethod
    def taken_from(cls, options: dict[str, Any]) -> Self:
        """Removes its own from a function's other arguments."""
        return cls(**{field.name: options.pop(field.name) for field in fields(cls) if field.name in options})

    @property
    def text_columns(self) -> list[str]:
        return [self.text_column] if isinstance(self.text_column, str) else list(self.text_column or ())
