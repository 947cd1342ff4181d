"""Teachers' scores on disk, so that a run that is stopped or repeated pays for each text once."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from huggingface_hub import cached_assets_path

from seqloom.data.example import Example
from seqloom.errors import InputError, writing
from seqloom.text.tables import Floats
from seqloom.training.distillation.teacher import Teacher

_VERSION = 1
"""Of the rules that turn a teacher's output into scores. Raising it leaves the old scores unused."""


def cache_folder() -> Path:
    with writing("the teachers' cache (HF_ASSETS_CACHE)"):
        return cached_assets_path("seqloom", "teachers", f"v{_VERSION}")


def cached_scores(teacher: Teacher, examples: Sequence[Example]) -> tuple[list[Floats], float, float]:
    """Each text's scores, flat; the seconds that they cost, whenever that was; and those of them spent just now.

    The cache holds a digest of each text, and not the text.
    """
    keys = [hashlib.sha256(json.dumps([each.text, each.words]).encode()).digest()[:16] for each in examples]
    path, spent = cache_folder() / f"{teacher.fingerprint[:32]}.sqlite", 0.0

    def stored() -> list[tuple[bytes, float]]:
        return [database.execute("SELECT scores, seconds FROM scored WHERE key = ?", [key]).fetchone() for key in keys]

    with _opened(path) as database:
        if missing := [index for index, row in enumerate(stored()) if row is None]:
            teacher.prepare(asked := [examples[index] for index in missing])
            started = time.perf_counter()
            scores = teacher.score(asked)
            spent = time.perf_counter() - started
            sizes = np.array([len(example.text) + 1 for example in asked])
            rows = [
                (keys[index], own.astype(np.float16).tobytes(), spent * share)
                for index, own, share in zip(missing, scores, (sizes / sizes.sum()).tolist(), strict=True)
            ]
            with database:
                database.executemany("INSERT OR IGNORE INTO scored VALUES (?, ?, ?)", rows)
        found = stored()
    flat = [np.frombuffer(scores, dtype=np.float16).astype(np.float32) for scores, _ in found]
    return flat, sum(seconds for _, seconds in found), spent


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS scored (key BLOB PRIMARY KEY, scores BLOB, seconds REAL)")
            yield database
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: cannot use this cache of a teacher's scores: {error}. Free some space, or delete the file."
        ) from error
