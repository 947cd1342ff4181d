"""The `generate` command."""

import sys
from itertools import chain
from typing import Annotated

from typer import Option

from seqloom.api import load
from seqloom.cli import options
from seqloom.cli.output import results


def generate(
    model: options.ModelPath,
    prompt: Annotated[str, Option(help="The text to go on from. It is printed first.")] = "",
    max_tokens: Annotated[int, Option(help="The most tokens to write.")] = 200,
    greedy: Annotated[bool, Option("--greedy", help="Always take the likeliest token, as temperature 0 does.")] = False,
    temperature: Annotated[float, Option(help="Under 1 is safer, and over 1 is wilder.")] = 1.0,
    top_k: Annotated[int | None, Option(help="Choose among only this many of the likeliest tokens.")] = None,
    top_p: Annotated[float, Option(help="Choose among the fewest tokens that hold this much probability.")] = 1.0,
    seed: Annotated[int | None, Option(help="The same seed gives the same text; by default each run differs.")] = None,
    stop: Annotated[list[str] | None, Option(help="End before this string. May be repeated.")] = None,
    threads: options.Threads = None,
) -> None:
    """Print text from a language model, as it is written."""
    stream = load(model, threads=threads).open_stream()
    stream.feed(prompt)
    pieces = stream.generate(
        max_tokens=max_tokens,
        temperature=0 if greedy else temperature,
        top_k=top_k,
        top_p=top_p,
        seed=seed,
        stop=stop or (),
    )
    with results():
        for piece in chain([prompt], pieces, ["\n"]):
            sys.stdout.write(piece)
            sys.stdout.flush()
