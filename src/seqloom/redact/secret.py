"""The user's key, and the choices that follow from it."""

import hashlib
import hmac
import os
from pathlib import Path

from seqloom.data.files import reading_from
from seqloom.errors import InputError

VARIABLE = "SEQLOOM_KEY"
STRONG_LENGTH = 16
_LONGEST = 4096


def find_key(given: str | bytes | None, *, needed_by: str) -> bytes:
    """White space at its ends is no part of a key, so a file and a variable give the same one."""
    key = os.environ.get(VARIABLE, "") if given is None else given
    if not (key := (key.encode(errors="surrogateescape") if isinstance(key, str) else key).strip()):
        raise InputError(
            f"{needed_by} needs a key. Set {VARIABLE}, or give --key-file (in Python, `key`). To make one: "
            'python -c "import secrets; print(secrets.token_hex())"'
        )
    return key


def read_key(path: Path) -> bytes:
    with reading_from(str(path)), path.open("rb") as file:
        key = file.read(_LONGEST + 1).removeprefix(b"\xef\xbb\xbf")
    if not key.strip() or len(key) > _LONGEST:
        raise InputError(f"{path}: a key file holds 1 to {_LONGEST} bytes, and this does not. Check the path.")
    return key


def stretched(key: bytes, salt: bytes) -> bytes:
    """64 bytes that are slow to guess at, even if the key is a password. The costs are part of every stored format."""
    return hashlib.scrypt(key, salt=salt, n=2**15, r=8, p=1, maxmem=2**26)


class Secret:
    def __init__(self, key: bytes) -> None:
        self._key = stretched(key, b"seqloom replacements")

    def number(self, purpose: str, value: str) -> int:
        """256 bits that only the key's holder can tell from chance."""
        return int.from_bytes(hmac.digest(self._key, f"{purpose}:{value}".encode(errors="surrogatepass"), "sha256"))
