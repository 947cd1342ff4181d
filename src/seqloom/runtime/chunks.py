"""A stream of texts in chunks. Texts are sorted into batches within a chunk, and a worker takes one at a time."""

from collections.abc import Callable, Iterable, Iterator

from seqloom.data.example import Example
from seqloom.errors import InputError

READ_AHEAD = 8192
"""How many texts may be read beyond the results taken."""
CHUNK_CHARACTERS = 2**17
_CHUNK_TEXTS = 1024


def chunks_ahead(texts: int) -> int:
    return max(texts // _CHUNK_TEXTS, 1)


def chunked(
    examples: Iterable[Example], ahead: int, most_characters: int = CHUNK_CHARACTERS, is_full: Callable[[], bool] = bool
) -> Iterator[list[Example]]:
    """Chunks depend on the input alone, so the same input always gives the same batches."""
    chunk: list[Example] = []
    characters, most_texts = 0, min(ahead, _CHUNK_TEXTS)
    try:
        for example in examples:
            chunk.append(example)
            characters += len(example.text)
            if len(chunk) >= most_texts or characters >= most_characters or is_full():
                whole = _whole_documents(chunk)
                yield chunk[:whole]
                chunk = chunk[whole:]
                characters = sum(len(each.text) for each in chunk)
    except InputError:
        if chunk:
            yield chunk  # the rows before a bad one still get their results
        raise
    if chunk:
        yield chunk


def _whole_documents(chunk: list[Example]) -> int:
    """Where the last document begins, since more of it may follow. One that fills the chunk is cut after all."""
    start = len(chunk)
    while start and chunk[-1].document and chunk[start - 1].document == chunk[-1].document:
        start -= 1
    return start or len(chunk)
