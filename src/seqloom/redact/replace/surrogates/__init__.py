"""Made-up values in the script and the format of the real ones."""

from collections.abc import Sequence

from seqloom.redact.folding import fold, key_of
from seqloom.redact.kinds import NUMBERS, PLACES
from seqloom.redact.replace.surrogates.numbers import made_up_code, made_up_contact
from seqloom.redact.replace.surrogates.people import Mention, People
from seqloom.redact.replace.surrogates.picking import NoSurrogate, Picker
from seqloom.redact.replace.surrogates.places import made_up_place
from seqloom.redact.secret import Secret

__all__ = ["Mention", "Surrogates"]


class Surrogates:
    """One document's. Each follows from the key and the value, unless another value there has taken it."""

    def __init__(self, secret: Secret, people: Sequence[Mention]) -> None:
        self._secret, self._picker = secret, Picker(secret)
        self._people = People(self._picker, people)

    def __call__(self, original: str, kind: str) -> str | None:
        """None where there is no stand-in that is both realistic and true."""
        try:
            made = self._made_up(original, kind)
        except NoSurrogate:
            return None
        return None if key_of(made) == key_of(original) else made

    def _made_up(self, original: str, kind: str) -> str:
        if kind == "OLD_AGE" and not ("年" in original or (len(key_of(original)) == 4 and key_of(original).isdigit())):
            return "90+"
        if kind in ("EMAIL", "URL", "IP"):
            return made_up_contact(self._secret, fold(original), kind)
        if kind in NUMBERS:
            return made_up_code(self._secret, original)
        if kind == "PERSON":
            return self._people(original)
        if kind in PLACES:
            return made_up_place(self._picker, original, kind)
        raise NoSurrogate
