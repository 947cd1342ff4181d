"""No identifier may reach a message or a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

from seqloom.errors import CONFIDENTIAL, InputError


@contextmanager
def discreetly() -> Iterator[None]:
    """Our own errors quote no text in here. Any other might, so only its type and its place get out."""
    token = CONFIDENTIAL.set(True)
    try:
        yield
    except (InputError, OSError) as error:
        error.__cause__, error.__suppress_context__ = None, True
        raise
    except Exception as error:
        withheld = RuntimeError(f"{type(error).__name__}, whose message is withheld in case it quotes a text.")
        raise withheld.with_traceback(error.__traceback__) from None
    finally:
        CONFIDENTIAL.reset(token)
