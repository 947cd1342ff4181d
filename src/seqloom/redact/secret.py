"""The user's key, and the choices that follow from it."""

import codecs
import hashlib
import hmac
import os
from pathlib import Path

from seqloom.errors import InputError
from seqloom.io.files import reading_from

VARIABLE = "SEQLOOM_KEY"
STRONG_LENGTH = 16
MAKE_ONE = """To make one: python -c "import secrets; open('secret.txt', 'x').write(secrets.token_hex())" """.strip()
_LONGEST = 4096


def find_key(given: str | bytes | None, *, needed_by: str) -> bytes:
    """White space at its ends is no part of a key, so a file and a variable give the same one."""
    key = os.environ.get(VARIABLE, "") if given is None else given
    if not (key := (key.encode(errors="surrogateescape") if isinstance(key, str) else key).strip()):
        raise InputError(f"{needed_by} needs a key. Set {VARIABLE}, or give --key-file. {MAKE_ONE}")
    return key


def read_key(path: Path) -> bytes:
    with reading_from(str(path)), path.open("rb") as file:
        key = file.read(_LONGEST + 1).removeprefix(b"\xef\xbb\xbf")
    if not key.strip() or len(key) > _LONGEST:
        raise InputError(f"{path}: a key file holds 1 to {_LONGEST} bytes, and this does not. Check the path.")
    return key


def key_warnings(key: bytes) -> list[str]:
    """A key in UTF-16 is not read as text, since pseudonyms and vaults that were made with its bytes must hold."""
    if key.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and key.count(0) > len(key) / 3:
        return [
            "The key file is in UTF-16, as PowerShell's > writes it, so it is another key than the same characters in "
            f"{VARIABLE} or in a plain file. Keep using this file for what you made with it."
        ]
    if len(key) < STRONG_LENGTH:
        return [f"The key has fewer than {STRONG_LENGTH} characters, and whoever guesses it can undo the redaction."]
    return []


def stretched(key: bytes, salt: bytes) -> bytes:
    """64 bytes that are slow to guess at, even if the key is a password. The costs are part of every stored format."""
    return hashlib.scrypt(key, salt=salt, n=2**15, r=8, p=1, maxmem=2**26)


class Secret:
    def __init__(self, key: bytes) -> None:
        self._key = stretched(key, b"seqloom replacements")

    def number(self, purpose: str, value: str) -> int:
        """256 bits that only the key's holder can tell from chance."""
        return int.from_bytes(hmac.digest(self._key, f"{purpose}:{value}".encode(errors="surrogatepass"), "sha256"))
