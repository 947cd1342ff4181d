"""python -m recipes.ner CORPORA: makes the data, trains on it, and puts the model into the package."""

import argparse
import gzip
import json
import random
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import seqloom
from recipes.ner import corpora
from recipes.ner.grammar import Grammar
from recipes.ner.markup import Row, read_notes
from recipes.ner.teachers import TEACHERS, taught
from recipes.ner.variety import generated, renamed, restyled
from seqloom.runtime.folder import BUILT_IN
from seqloom.runtime.session import usable_threads
from seqloom.training.remembering import rehearsal_file

_HERE = Path(__file__).parent
_GENERATED, _HELD_OUT, _REHEARSED = 260_000, 2000, 2000
_AS_MODEL_LABELS = {"STATE": "GPE", "COUNTRY": "GPE"} | {
    label: label for label in ("PERSON", "GPE", "ADDRESS", "FACILITY", "ORG", "DATE")
}


def write_data(folder: Path, work: Path, by_teachers: list[Row]) -> None:
    grammar, chance = Grammar(dev=False, seed=0), random.Random(0)
    real = [*corpora.labelled(folder, corpora.TRAIN), *by_teachers]
    rows = chain(real, renamed(real, grammar), corpora.without_names(folder), generated(grammar, _GENERATED))
    train = {row["text"]: row for row in (restyled(row, chance) for row in rows)}

    notes = [note for path in sorted(_HERE.glob("dev/*.txt")) for note in read_notes(path)]
    held_out = generated(Grammar(dev=True, seed=1), _HELD_OUT)
    dev = [*map(_for_the_model, notes), *held_out, *corpora.labelled(folder, corpora.DEV)]
    _write(work / "train.jsonl.gz", train.values())
    _write(work / "dev.jsonl.gz", (row for row in dev if row["text"] not in train))
    _write(work / "notes.jsonl.gz", notes)
    _write(work / "rehearsal.jsonl.gz", ({"text": row["text"]} for row in generated(grammar, _REHEARSED)))


def _for_the_model(note: Row) -> Row:
    """The dev notes mark numbers too, which are left to the patterns, and no times."""
    spans = [span | {"label": label} for span in note["spans"] if (label := _AS_MODEL_LABELS.get(span["label"]))]
    return note | {"spans": spans, "annotated": sorted(set(_AS_MODEL_LABELS.values()))}


def _write(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    path.write_bytes(gzip.compress(lines.encode(), mtime=0))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.ner", description="Train builtin:ner.")
    parser.add_argument("corpora", type=Path, help="the folder of corpora, as docs/model-card.md lists them")
    parser.add_argument("--work", type=Path, default=Path("build/ner"), help="where the data goes")
    parser.add_argument("--device", default="auto", help="cpu or cuda; by default, a GPU if there is one")
    arguments = parser.parse_args()
    folder, work, device = arguments.corpora, arguments.work, arguments.device

    examples = chain.from_iterable(
        taught(each, folder, threads=usable_threads(None), device=device) for each in TEACHERS
    )
    write_data(folder, work, list(map(corpora.as_row, examples)))
    train, dev, out = work / "train.jsonl.gz", work / "dev.jsonl.gz", BUILT_IN / "ner"
    seqloom.train("tag", train, dev=dev, config=_HERE / "settings.toml", device=device, out=out, overwrite=True)
    rehearsal_file(out).write_bytes((work / "rehearsal.jsonl.gz").read_bytes())


if __name__ == "__main__":
    main()
