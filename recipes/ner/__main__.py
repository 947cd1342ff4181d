"""python -m recipes.ner CORPORA: makes the data, trains on it, and puts the model into the package."""

import argparse
import gzip
import json
import tomllib
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import seqloom
from recipes.ner import corpora, examples
from recipes.ner.lexicon import write_lexicon
from recipes.ner.markup import Row
from recipes.ner.teachers import TEACHERS, taught
from seqloom.parallel.threads import usable_threads
from seqloom.runtime.folder import BUILT_IN
from seqloom.training.warm_start.replay import replay_file

_SETTINGS = Path(__file__).with_name("settings.toml")


def _write(path: Path, rows: Iterable[Row]) -> Path:
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.ner", description="Train builtin:ner.")
    parser.add_argument("corpora", type=Path, help="the folder of corpora, as docs/model-card.md lists them")
    parser.add_argument("--work", type=Path, default=Path("build/ner"), help="where the data goes")
    parser.add_argument("--device", default="auto", help="cpu or cuda; by default, a GPU if there is one")
    arguments = parser.parse_args()
    folder, work, device, out = arguments.corpora, arguments.work, arguments.device, BUILT_IN / "ner"
    work.mkdir(parents=True, exist_ok=True)

    answers = chain.from_iterable(
        taught(each, folder, threads=usable_threads(None), device=device) for each in TEACHERS
    )
    train = _write(work / "train.jsonl.gz", examples.training(folder, list(map(corpora.as_row, answers))))
    dev = _write(work / "dev.jsonl.gz", examples.dev(folder))
    write_lexicon(folder, work / "lexicon.txt")
    vectors = f"{tomllib.loads(_SETTINGS.read_text(encoding='utf-8'))['vectors']},{work / 'lexicon.txt'}"
    seqloom.train("tag", train, dev=dev, config=_SETTINGS, vectors=vectors, device=device, out=out, overwrite=True)
    _write(replay_file(out), examples.rehearsal(folder))


if __name__ == "__main__":
    main()
