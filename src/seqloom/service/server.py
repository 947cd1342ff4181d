"""The socket, and Uvicorn on it."""

import signal
import socket
import threading
from collections.abc import Callable

import uvicorn

from seqloom.errors import InputError
from seqloom.redact.secret import MAKE_ONE
from seqloom.service.gate import Gate, is_loopback
from seqloom.service.limits import Limits


def check_token(token: bytes, host: str) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"--host {host}: other machines could reach this, so it needs a token. Set SEQLOOM_TOKEN, or give "
            f"--token-file. {MAKE_ONE}"
        )
    if not all(32 < byte < 127 for byte in token):
        raise InputError(f"The token goes in a header, so it must be ASCII with no spaces, and not UTF-16. {MAKE_ONE}")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, UnicodeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{host}:{port}: cannot listen: {cause}. Choose another --port or --host.") from error


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        assert isinstance(self.config.app, Gate)
        self.config.app.stop()
        await super().shutdown(sockets)


def run(app: Gate, listener: socket.socket, limits: Limits, on_ready: Callable[[], None]) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests in flight are answered."""
    # An access log would hold whatever a client put in a URL.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        lifespan="off",
        ws="none",
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=75,  # longer than a proxy's usual minute, or it may send on a connection as it closes
        timeout_graceful_shutdown=limits.seconds + 5,  # by then the gate has answered all, but a client may not read
    )
    server = _Server(config)
    # Uvicorn raises the signal again when it is done, which would make a clean stop look like a failure.
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, server.handle_exit)
    # asyncio turns Nagle's delay off only for sockets that name their protocol. Connections inherit this.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    on_ready()
    server.run([listener])
