"""The commands that write vectors: `embed` from a model, and `vectors` from plain text."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import print_json, results
from seqloom.data.files import STANDARD_INPUT, DataFile, refuse_pipes
from seqloom.data.reading import Reading
from seqloom.data.sources import examples_of, read_file
from seqloom.display.terminal import printable
from seqloom.errors import InputError, require_extra, writing
from seqloom.jobs.predicting import open_input
from seqloom.runtime.arrays import write_arrays
from seqloom.runtime.session import usable_threads
from seqloom.runtime.staging import staged_file


@options.reads(labels=False)
def embed(
    model: options.ModelPath,
    file: options.TextFile = None,
    text: options.Texts = None,
    layer: Annotated[int, Option(help="0 is the static input, and -1 the top layer.")] = -1,
    pooled: Annotated[bool, Option("--pooled", help="One vector for each text: the mean of its tokens'.")] = False,
    out: Annotated[Path | None, Option(help="Write NumPy arrays: a .npz file or, with --pooled, .npy too.")] = None,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Print a contextual vector for each token, one line of JSON for each text."""
    options.check_one_input([file], text)
    embedder = load(model, threads=threads)
    texts: Iterator[Any] = examples_of(open_input(DataFile(file or STANDARD_INPUT, embedder._reading(reading)), text))
    embedded = embedder._stream_embeddings(texts, layer=layer, pooled=pooled)
    if out is None:
        with results():
            for result in embedded:
                print_json(result.to_dict())
        return
    if out.suffix not in ((".npz", ".npy") if pooled else (".npz",)):
        raise InputError(
            f"{out}: --out takes a name that ends in .npz or, with --pooled, .npy. For JSON Lines, leave it out."
        )
    with staged_file(out, overwrite=overwrite, inputs=[file] if file else []) as unfinished, writing(out):
        write_arrays(embedded, unfinished)


@options.reads(labels=False)
def vectors(
    files: Annotated[list[Path], Argument(help="Unlabelled text, one sentence or document a line.")],
    out: Annotated[Path, Option(help="word2vec's text format, or its binary one if named .bin; .gz compresses.")],
    width: Annotated[int, Option(min=2, max=4096, help="The numbers in each vector.")] = 100,
    context: Annotated[int, Option(min=1, help="How many tokens on each side a token learns to predict.")] = 5,
    min_count: Annotated[int, Option(min=1, help="Leave out tokens that are rarer than this.")] = 3,
    epochs: Annotated[int, Option(min=1, help="How many times to read the text.")] = 5,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="On one thread, one seed gives one result.")] = 0,
    overwrite: options.OverwriteFile = False,
    threads: options.Threads = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Learn Word2Vec vectors from your own text, for `train --vectors`."""
    require_extra("Learning word vectors", "vectors", ["gensim"])
    from seqloom.vectors.learning import learn_vectors

    refuse_pipes(files)

    def texts() -> Iterator[str]:
        return (example.text for file in files for example in read_file(file, Reading(**reading)))

    with staged_file(out, overwrite=overwrite, inputs=files) as unfinished, writing(out):
        print(f"Reading the text once to count its words, then {epochs} times to learn them.", file=sys.stderr)
        words, tokens = learn_vectors(
            texts,
            unfinished,
            binary=out.name.removesuffix(".gz").endswith(".bin"),
            width=width,
            context=context,
            min_count=min_count,
            epochs=epochs,
            seed=seed,
            threads=usable_threads(threads),
        )
    with results():
        print(f"Saved {printable(str(out))}: {words:,} vectors of {width} numbers, from {tokens:,} tokens.")
