"""`serve`, from a model to a listening service."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from seqloom.api.redacting import Redactor, pipeline_of
from seqloom.data.sources import FilePath
from seqloom.errors import require_extra
from seqloom.parallel.threads import usable_threads
from seqloom.redact.pipeline import BUILT_IN
from seqloom.redact.policy import read_policy
from seqloom.redact.secret import STRONG_LENGTH, read_key
from seqloom.render.terminal import printable, warn
from seqloom.runtime.folder import Folder
from seqloom.runtime.loading import ModelSource, open_engine
from seqloom.runtime.model import Model
from seqloom.service.limits import Limits


def serve(
    model: ModelSource,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token_file: FilePath | None = None,
    threads: int | None = None,
    max_body: int = Limits.body_bytes,
    max_texts: int = Limits.texts,
    max_queue: int = Limits.queue,
    policy: FilePath = "safe-harbor",
    builtin: bool = True,
    **redacting: Any,
) -> None:
    """Answer over HTTP until Ctrl-C or SIGTERM. `redacting` takes the other arguments of `Redactor`."""
    require_extra("serve", "serve", ["fastapi", "uvicorn", "prometheus_client"])
    from seqloom.service import server
    from seqloom.service.app import make_app

    token = (read_key(Path(token_file)) if token_file else os.fsencode(os.environ.get("SEQLOOM_TOKEN", ""))).strip()
    server.check_token(token, host)
    if 0 < len(token) < STRONG_LENGTH:
        warn(f"The token has fewer than {STRONG_LENGTH} characters, and could be guessed.")

    engine = open_engine(model, threads=1)  # the service's threads each take a whole batch
    served, is_built_in = Model(engine), engine.folder.fingerprint == Folder(BUILT_IN).fingerprint
    finds_kinds = engine.task == "tag" and not engine.manifest.per_word
    finds_kinds &= all(map(read_policy(policy).kind_of, engine.labels))
    own = [served] if finds_kinds or not builtin else []
    redactor = Redactor(policy, model=own, builtin=builtin and not is_built_in, threads=1, **redacting)
    limits = Limits(body_bytes=max_body, texts=max_texts, queue=max_queue)
    app, batcher = make_app(served, redactor, token=token, limits=limits, threads=usable_threads(threads))
    with server.listen(host, port) as listener, closing(batcher):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        taggers = " and ".join(each.folder.name for each in pipeline_of(redactor).taggers)
        greeting = printable(f"Serving {engine.folder.name} at {address} (/redact uses {taggers}). Ctrl-C stops it.")
        server.run(app, listener, limits, lambda: print(greeting, file=sys.stderr, flush=True))
