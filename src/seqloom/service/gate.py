"""What every request passes first: who may ask, how much, and whether there is room."""

import asyncio
import hmac
import sys
import time
import traceback
from collections.abc import Awaitable, Callable, Collection
from functools import lru_cache
from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seqloom.service.batching import MEDIUM
from seqloom.service.limits import Limits
from seqloom.service.metrics import Metrics

_OPEN_TO_ALL = ("/", "/health")
Shortcut = Callable[[Scope, bytes], Awaitable[ASGIApp | None]]
"""The answer to a request, if that can be had without the app."""


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    def __init__(
        self, app: ASGIApp, token: bytes, limits: Limits, metrics: Metrics, routes: Collection[str], shortcut: Shortcut
    ) -> None:
        self._app, self._token, self._limits, self._metrics, self._routes = app, token, limits, metrics, routes
        self._shortcut, self._is_stopping = shortcut, False
        self._arriving: dict[asyncio.Timeout, bytearray] = {}
        self._arrived_bytes = 0
        self._in_flight: set[asyncio.Timeout] = set()
        metrics.queue.set_function(lambda: self.queued)

    @property
    def queued(self) -> int:
        return len(self._in_flight)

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
            if not status:
                await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
                    scope, receive, noting
                )
        except ClientDisconnect:
            if not status:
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

    def stop(self) -> None:
        """Bodies that are still coming are refused now, and what is in flight when its time is up."""
        self._is_stopping, now = True, asyncio.get_running_loop().time()
        for deadline in self._arriving:
            _bring_forward(deadline, now)
        for deadline in self._in_flight:
            _bring_forward(deadline, now + self._limits.seconds)

    async def _queued(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A request takes its place only once it is whole, so stalled ones keep nobody out."""
        self._check_room(0)
        body = await self._body(Request(scope, receive))
        self._check_room(len(body))
        unread, deadline, gone = (
            [{"type": "http.request", "body": body}],
            asyncio.timeout(None),
            asyncio.ensure_future(receive()),
        )

        async def again() -> Message:
            return unread.pop() if unread else await asyncio.shield(gone)

        def abandon(_: object) -> None:
            if deadline in self._in_flight:
                _bring_forward(deadline, 0)

        gone.add_done_callback(abandon)
        try:
            async with deadline:
                self._in_flight.add(deadline)
                await (await self._shortcut(scope, body) or self._app)(scope, again, send)
        except TimeoutError:
            raise (ClientDisconnect() if gone.done() else _stopping()) from None
        finally:
            self._in_flight.discard(deadline)
            gone.cancel()

    def _check_room(self, size: int) -> None:
        """The last quarter of the queue is kept for requests that are not large."""
        if self._is_stopping:
            raise _stopping()
        if len(self._in_flight) >= self._limits.queue - (size > MEDIUM) * (self._limits.queue // 4):
            raise HTTPException(503, "The queue is full. Try again in a moment.", {"Retry-After": "1"})

    async def _body(self, request: Request) -> bytes:
        most, body, deadline = self._limits.body_bytes, bytearray(), asyncio.timeout(self._limits.seconds)
        try:
            async with deadline:
                self._arriving[deadline] = body
                self._check_size(int(request.headers.get("content-length", 0)))
                async for part in request.stream():
                    body += part
                    self._arrived_bytes += len(part)
                    self._check_size(len(body))
                    if self._arrived_bytes > most * self._limits.queue:  # then the one that began first must go
                        _bring_forward(next(each for each, own in self._arriving.items() if own), 0)
        except TimeoutError:
            if self._is_stopping:
                raise _stopping() from None
            raise HTTPException(
                408, "The body took too long to arrive. Send it again.", {"Connection": "close"}
            ) from None
        finally:
            self._arrived_bytes -= len(self._arriving.pop(deadline))
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > (most := self._limits.body_bytes):
            raise HTTPException(413, f"The body is over the limit of {most:,} bytes. Send it in parts.")


def _bring_forward(deadline: asyncio.Timeout, when: float) -> None:
    if not deadline.expired():
        deadline.reschedule(when)


def _stopping() -> HTTPException:
    return HTTPException(503, "The service is stopping. Send this again.", {"Retry-After": "1", "Connection": "close"})
