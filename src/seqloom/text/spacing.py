"""Where a person puts spaces, for writing out words that were read without them."""

import regex

from seqloom.text.tokens import is_unspaced

_CLINGS_LEFT = regex.compile(r"[\p{Pe}\p{Pf}.,;:!?%…/'-]+|['’](?:[sdm]|re|ve|ll)|n['’]t", regex.IGNORECASE)
_CLINGS_RIGHT = regex.compile(r"(?r)(?:[\s\p{Ps}\p{Pi}\p{Sc}#@/-]|[\p{L}--[sS]]['’])\Z", regex.VERSION1)
_IN_NUMBER = regex.compile(r"(?r)\d[.,:]\Z")
_IN_INITIALS = regex.compile(r"(?r)\b\p{L}\.\Z")
_IN_QUOTATION = regex.compile(r'(?r)(?<![^\s\p{Ps}])"[^"\n]*\Z')


def needs_space(before: str, word: str) -> bool:
    """Whether a space goes between the text `before` and the next word."""
    if not before or word.isspace() or is_unspaced(before[-1]) or is_unspaced(word[0]):
        return False
    if (word == '"' or before[-1] == '"') and _IN_QUOTATION.match(before):
        return False
    if word[0].isdigit() and _IN_NUMBER.match(before):
        return False
    if len(word) == 1 and word.isalpha() and _IN_INITIALS.match(before):
        return False
    return not (_CLINGS_LEFT.fullmatch(word) or _CLINGS_RIGHT.match(before))
