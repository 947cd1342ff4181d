"""Names that a title, a label or a mask gives away, in case the model misses them."""

from collections.abc import Iterator

from seqloom.redact.detect.patterns.common import MARKUP, scan
from seqloom.redact.folding import HAN, LATIN, words
from seqloom.redact.kinds import GUESS, Finding

_SURNAME = f"[{''.join(sorted(words('surnames')))}]"
_TITLED = scan(
    rf"""\b (?: Mrs? | M[sx] | Dr | Prof ) (?: \.[ ]? | [ ] )
         (?P<value> (?: [A-Z]\.[ ]? ){{0,2}} [A-Z] (?: [a-zß-ɏ] | '[A-Z] ) [{LATIN}-]{{0,30}} )
       | \b (?: Mrs? | Dr | Doctor | Mister | Miss ) \.? [ ] (?P<initial> [B-HJ-Z] ) (?![\w'-])
       | \b (?: (?: [Dd]r | DR | [Mm]rs | MRS ) \. | mr\. (?<!\w[ ]mr\.) | mrs | MRS ) [ ]
         (?P<in_one_case> [{LATIN}] (?: [{LATIN}] | '[{LATIN}] ) [{LATIN}-]{{1,30}} )"""
)
_PART = r"first | last | given | family | middle | sur | maiden | fore"
_WORD = rf"[{LATIN}] [{LATIN}'-]{{0,30}}"
_LABELLED = scan(
    rf"""(?i: (?<![a-z]) (?: (?: {_PART} | patient | pt | full ) [ _]? name
           | name [ ]? \( (?: {_PART} ) [^()]{{1,24}} \) )
            | < (?: given | family ) (?=>) | " (?: given | family ) (?="[ ]?:) )
         (?P<link> (?: {MARKUP} ){{1,10}} )
         (?P<value> {_WORD} (?: ,[ ]? {_WORD} (?! \w | [ ]?: ) )? ) (?! \w | [ ]?: | [ _]? (?i:name) )"""
)
# What stands there when the field is empty, or when the label heads a column.
_NO_NAMES = scan(
    r"(?i: unknown | none | null | not | n | na | same | dob | date | age | sex | gender | mrn | id | address | phone )"
)
_MASKED = scan(rf"{_SURNAME} (?: [○◯〇OXx*某]{{2}} | [○◯〇OXx*] (?![光線线片型]) [{HAN}] ) (?![A-Za-z\d])")
_BEFORE_TITLE = scan(
    rf"""{_SURNAME} (?<!任何) (?<!如何) (?<!感[謝谢]) (?<!謝謝|谢谢) (?= (?P<personal> 先生 | 小姐 | 女士 | 太太 )
         | [醫医][師师生] | 大夫 | [護护]理?[師师士] | 阿[姨伯嬤] )"""
)


def find_names(text: str) -> Iterator[Finding]:
    for found in _TITLED.finditer(text):
        if (found["in_one_case"] or "").lower() not in words("function-words"):
            yield Finding(*found.span(found.lastgroup or 0), "PERSON")
    lower = text.lower()
    if "name" in lower or "given" in lower or "family" in lower:
        for found in _LABELLED.finditer(text):
            is_a_field = found["value"].istitle() or any(mark in found["link"] for mark in ":=>")
            if is_a_field and "<th" not in found["link"] and not _NO_NAMES.fullmatch(found["value"]):
                yield Finding(*found.span("value"), "PERSON")
    if not text.isascii():
        yield from (Finding(*found.span(), "PERSON") for found in _MASKED.finditer(text))
        yield from (
            Finding(*found.span(), "PERSON", score=1.0 if found["personal"] else GUESS)
            for found in _BEFORE_TITLE.finditer(text)
        )
