"""The `serve` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from seqloom.cli import finding, options
from seqloom.service import serving
from seqloom.service.limits import Limits

_LIMITS = "Limits"


def serve(
    model: options.ModelPath,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on. Any but loopback needs a token.")] = "127.0.0.1",
    token_file: Annotated[
        Path | None, Option(help="A file that holds the token; by default, the variable SEQLOOM_TOKEN.")
    ] = None,
    threads: options.Threads = None,
    policy: finding.Policy = "safe-harbor",
    allow: finding.Allow = None,
    deny: finding.Deny = None,
    no_builtin: finding.NoBuiltIn = False,
    threshold: finding.Threshold = None,
    key_file: finding.KeyFile = None,
    max_body: Annotated[int, Option(min=1, help="Bytes in a request.", rich_help_panel=_LIMITS)] = Limits.body_bytes,
    max_texts: Annotated[int, Option(min=1, help="Texts in a request.", rich_help_panel=_LIMITS)] = Limits.texts,
    max_queue: Annotated[int, Option(min=1, help="Requests in flight.", rich_help_panel=_LIMITS)] = Limits.queue,
) -> None:
    """Answer over HTTP: /predict, /embed, /redact and /generate, and a page to try them on."""
    rules: dict[str, Any] = finding.arguments(allow, deny, no_builtin, threshold) | {
        "policy": policy,
        "key_file": key_file,
    }
    limits: dict[str, Any] = {"max_body": max_body, "max_texts": max_texts, "max_queue": max_queue}
    serving.serve(model, port=port, host=host, token_file=token_file, threads=threads, **(rules | limits))
