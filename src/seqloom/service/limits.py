"""How much the service takes on."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_bytes: int = 1_000_000
    texts: int = 256
    """In one request."""
    queue: int = 256
    """Requests that are waiting or are being answered."""
    embedded_characters: int = 20_000
    """In a request for a vector for each token, whose answer is hundreds of times its size."""
    prompt_characters: int = 20_000
    generated_tokens: int = 4096
    seconds: int = 30
    """For a body to arrive, and for the requests in flight to finish at shutdown."""
