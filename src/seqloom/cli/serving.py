"""The `serve` command."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from seqloom.api import load
from seqloom.cli import finding, options
from seqloom.display.terminal import printable, warn
from seqloom.errors import require_extra
from seqloom.redact.policy import read_policy
from seqloom.redact.redactor import BUILT_IN, Redactor
from seqloom.redact.secret import STRONG_LENGTH, read_key
from seqloom.runtime.folder import Folder
from seqloom.runtime.session import usable_threads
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
    require_extra("serve", "serve", ["fastapi", "uvicorn", "prometheus_client"])
    from seqloom.service import server
    from seqloom.service.app import make_app

    token = (read_key(token_file) if token_file else os.fsencode(os.environ.get("SEQLOOM_TOKEN", ""))).strip()
    server.check_token(token, host)
    if 0 < len(token) < STRONG_LENGTH:
        warn(f"The token has fewer than {STRONG_LENGTH} characters, and could be guessed.")

    served = load(model, threads=1)  # the service's threads each take a whole batch
    is_built_in = served._folder.fingerprint == Folder(Path(BUILT_IN)).fingerprint
    finds_kinds = served.task == "tag" and not served._manifest.per_word
    finds_kinds &= all(map(read_policy(policy).kind_of, served.labels))
    redactor = Redactor(
        policy,
        model=[served] if finds_kinds or no_builtin else [],
        builtin=not (no_builtin or is_built_in),
        threshold=threshold,
        allow=finding.entries(allow),
        deny=finding.denied(deny),
        key=None if key_file is None else read_key(key_file),
        threads=1,
    )
    limits = Limits(body_bytes=max_body, texts=max_texts, queue=max_queue)
    app = make_app(served, redactor, token=token, limits=limits, threads=usable_threads(threads))
    with server.listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        taggers = " and ".join(each._folder.name for each in redactor._models)
        greeting = printable(f"Serving {model} at {address} (/redact uses {taggers}). Ctrl-C stops it.")
        server.run(app, listener, limits, lambda: print(greeting, file=sys.stderr, flush=True))
