"""The routes."""

import secrets
from collections.abc import AsyncIterator
from dataclasses import asdict
from functools import partial
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.types import Scope

from seqloom.api.redacting import Redactor, pipeline_of
from seqloom.errors import InputError
from seqloom.io.output import json_line
from seqloom.render.page import render
from seqloom.runtime.model import Model, engine_of
from seqloom.service.answering import Answering, Job
from seqloom.service.batching import Batcher
from seqloom.service.bodies import Embedding, Generating, Predicting, Refusal, Results, Texts
from seqloom.service.gate import Gate
from seqloom.service.limits import Limits
from seqloom.service.metrics import Metrics
from seqloom.version import __version__

_REFUSALS: dict[int | str, Any] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        401: "The token is missing or wrong.",
        413: "The body is too large.",
        422: "The body is not as described, or asks for too much.",
        503: "The queue is full.",
    }.items()
}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def make_app(
    model: Model[Any], redactor: Redactor, *, token: bytes, limits: Limits, threads: int
) -> tuple[Gate, Batcher]:
    # FastAPI's own pages load scripts from the internet, and its telemetry records what a bad request held.
    quiet: Any = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    app = FastAPI(title="seqloom", version=__version__, docs_url=None, redoc_url=None, telemetry=quiet)
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(400, lambda *_: _json({"detail": "The body cannot be read. Send JSON in UTF-8."}, 422))
    app.add_exception_handler(InputError, lambda _, error: _json({"detail": str(error)}, 422))
    engine, metrics = engine_of(model), Metrics()
    batcher = Batcher(Answering(engine, redactor), threads, metrics.batches.observe)
    answering: dict[str, Any] = {"response_model": Results, "responses": _REFUSALS}

    async def answer(job: Job, texts: list[str]) -> Response:
        if len(texts) > limits.texts:
            raise HTTPException(
                422, f"texts: {len(texts):,} are over the limit of {limits.texts:,}. Send fewer at once."
            )
        return _encoded(f'{{"results": [{", ".join(await batcher.answer(job, texts))}]}}')

    @app.post("/predict", **answering)
    async def predict(body: Predicting) -> Response:
        """Each result is a line of `seqloom predict`."""
        return await answer(Job("/predict", body.min_score), body.texts)

    @app.post("/embed", **answering)
    async def embed(body: Embedding) -> Response:
        """Each result is a line of `seqloom embed`."""
        if not body.pooled and sum(map(len, body.texts)) > (most := limits.embedded_characters):
            raise HTTPException(422, f'texts: over the limit of {most:,} characters. Send less, or add "pooled": true.')
        return await answer(Job("/embed", layer=body.layer, pooled=body.pooled), body.texts)

    @app.post("/redact", **answering)
    async def redact(body: Texts) -> Response:
        """Each result has the redacted `text`, and the `spans` of the given text that were replaced."""
        return await answer(Job("/redact"), body.texts)

    busiest: dict[str, tuple[type[Texts], Any]] = {"/predict": (Predicting, predict), "/redact": (Texts, redact)}

    async def shortcut(scope: Scope, body: bytes) -> Response | None:
        """FastAPI's way to a route takes longer than tagging a sentence. Whatever is amiss still goes that way."""
        if scope["path"] not in busiest or (b"content-type", b"application/json") not in scope["headers"]:
            return None
        kind, route = busiest[scope["path"]]
        try:
            return await route(kind.model_validate_json(body))
        except (ValidationError, InputError):
            return None

    @app.post("/generate", response_class=PlainTextResponse, responses=_REFUSALS)
    async def generate(body: Generating) -> Response:
        """What a language model writes after the prompt, as it is written."""
        if model.task != "lm":
            raise HTTPException(422, f"This model's task is '{model.task}'. Serve a language model to generate.")
        if body.max_tokens > (most := limits.generated_tokens):
            raise HTTPException(422, f"max_tokens: over the limit of {most:,}. Ask for fewer, and go on from those.")
        if len(body.prompt) > (most := limits.prompt_characters):
            raise HTTPException(422, f"prompt: over the limit of {most:,} characters. Send its end alone.")
        stream = await batcher.run(model.open_stream)
        pieces = stream.generate(**body.model_dump(exclude={"prompt"}))
        await batcher.run(partial(stream.feed, body.prompt))

        async def written() -> AsyncIterator[str]:
            while (piece := await batcher.run(partial(next, pieces, None))) is not None:
                yield piece

        return StreamingResponse(written(), headers=_HEADERS, media_type="text/plain")

    @app.get("/health")
    async def health() -> Response:
        """Whether there is room, which models are loaded, and the limits."""
        about = {"status": "ok" if gate.queued < limits.queue else "full", "queue": gate.queued}
        about |= {"fingerprint": engine.folder.fingerprint, "task": model.task, "seqloom": __version__}
        return _json(
            {
                **about,
                "redaction": [each.folder.fingerprint for each in pipeline_of(redactor).taggers],
                "limits": asdict(limits),
            }
        )

    @app.get("/metrics", response_class=PlainTextResponse)
    async def report() -> Response:
        """For Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    def front_page() -> Response:
        about = {"task": model.task, "fingerprint": engine.folder.fingerprint, "needs_token": bool(token)}
        return HTMLResponse(render("service.html", nonce=secrets.token_urlsafe(), **about), headers=_HEADERS)

    if token:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"], schema["paths"]["/health"]["get"]["security"] = [{"token": []}], []
    gate = Gate(app, token, limits, metrics, {getattr(route, "path", "") for route in app.routes}, shortcut)
    return gate, batcher


def _invalid(request: Request, error: Any) -> Response:
    """FastAPI's own answer repeats the body."""
    if "json" not in request.headers.get("content-type", ""):
        return _json({"detail": "Send the body as JSON, with the header 'Content-Type: application/json'."}, 422)
    first = error.errors()[0]
    place = "the body" if first["type"] == "json_invalid" else ".".join(map(str, first["loc"][1:])) or "the body"
    return _json({"detail": f"{place:.100}: {first['msg']}. /openapi.json describes what to send."}, 422)


def _json(value: Any, status: int = 200) -> Response:
    return _encoded(json_line(value), status)


def _encoded(json: str, status: int = 200) -> Response:
    # A lone surrogate comes out as \udXXX, which is also how JSON writes it.
    return Response(json.encode(errors="backslashreplace"), status, _HEADERS, "application/json")
