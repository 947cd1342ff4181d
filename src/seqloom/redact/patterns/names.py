"""Names that a title or a mask gives away, in case the model misses them."""

from collections.abc import Iterator

from seqloom.redact.folding import HAN, LATIN, words
from seqloom.redact.kinds import Finding
from seqloom.redact.patterns.common import scan

_SURNAME = f"[{''.join(sorted(words('surnames')))}]"
_TITLED = scan(
    rf"""\b (?: Mrs? | M[sx] | Dr | Prof ) (?: \.[ ]? | [ ] )
         (?P<value> (?: [A-Z]\.[ ]? ){{0,2}} [A-Z] (?: [a-zß-ɏ] | '[A-Z] ) [{LATIN}-]{{0,30}} )"""
)
_MASKED = scan(rf"{_SURNAME} (?: [○◯〇OXx*某]{{2}} | [○◯〇OXx*] (?![光線线片型]) [{HAN}] ) (?![A-Za-z\d])")
_BEFORE_TITLE = scan(
    rf"{_SURNAME} (?= 先生 | 小姐 | 女士 | 太太 | [醫医][師师生] | 大夫 | [護护]理?[師师士] | 阿[姨伯嬤] )"
)


def find_names(text: str) -> Iterator[Finding]:
    yield from (Finding(*found.span("value"), "PERSON") for found in _TITLED.finditer(text))
    if not text.isascii():
        yield from (Finding(*found.span(), "PERSON") for found in _MASKED.finditer(text))
        yield from (Finding(*found.span(), "PERSON") for found in _BEFORE_TITLE.finditer(text))
