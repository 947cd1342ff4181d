"""What every request passes first: who may ask, how much, and whether there is room."""

import asyncio
import hmac
import sys
import time
import traceback
from collections.abc import Collection
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqloom.service.limits import Limits
from seqloom.service.metrics import Metrics

_OPEN_TO_ALL = ("/", "/health")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(self, app: ASGIApp, token: bytes, limits: Limits, metrics: Metrics, routes: Collection[str]) -> None:
        self._app, self._token, self._limits, self._metrics, self._routes = app, token, limits, metrics, routes
        self._in_flight = 0
        metrics.queue.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            self._check_caller(scope["path"], Headers(scope=scope))
            await (self._queued if scope["method"] == "POST" else self._app)(scope, receive, noting)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, noting)
        except ClientDisconnect:
            return
        except Exception as error:
            # Its message might quote a text.
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"A request failed with {type(error).__name__}:\n{frames}", file=sys.stderr, end="")
            if not status:
                await JSONResponse({"detail": "The service failed. Its log says where."}, 500)(scope, receive, noting)
        route = scope["path"] if scope["path"] in self._routes else "other"
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(time.perf_counter() - started)

    def _check_caller(self, path: str, headers: Headers) -> None:
        if not self._token:
            # A page from elsewhere can point its own name at this machine, but cannot hide that name.
            host = headers.get("host", "localhost")
            if not is_loopback(host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]):
                raise HTTPException(403, "With no token, the service answers only to localhost. Set SEQLOOM_TOKEN.")
        elif path not in _OPEN_TO_ALL:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), self._token):
                advice = "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'."
                raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    async def _queued(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._in_flight >= self._limits.queue:
            raise HTTPException(503, "The queue is full. Try again in a moment.", {"Retry-After": "1"})
        self._in_flight += 1
        try:
            unread = [{"type": "http.request", "body": await self._body(Request(scope, receive))}]

            async def again() -> Message:
                return unread.pop() if unread else await receive()

            await self._app(scope, again, send)
        finally:
            self._in_flight -= 1

    async def _body(self, request: Request) -> bytes:
        most, body = self._limits.body_bytes, bytearray()
        too_large = HTTPException(413, f"The body is over the limit of {most:,} bytes. Send it in parts.")
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        try:
            async with asyncio.timeout(self._limits.seconds):
                async for part in request.stream():
                    body += part
                    if len(body) > most:
                        raise too_large
        except TimeoutError:
            advice = f"The body did not arrive in {self._limits.seconds} seconds. Send it again."
            raise HTTPException(408, advice, {"Connection": "close"}) from None
        return bytes(body)
