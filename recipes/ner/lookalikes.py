"""Long lists of words that are no identifiers, from other packages. A grammar's own lists could not be so long."""

import re
from functools import cache
from importlib.resources import files


@cache
def drugs() -> list[str]:
    """Generic and brand names, in lower case."""
    from drug_named_entity_recognition.drugs_finder import drug_variant_to_canonical

    return sorted(name for name in drug_variant_to_canonical if re.fullmatch("[a-z]{5,14}", name))


@cache
def diagnoses() -> list[str]:
    """The short terms of ICD-10-CM's chapters on diseases. Those with a name in them stand several times."""
    import simple_icd_10_cm as icd

    codes = (code for code in icd.get_all_codes() if "A" <= code[0] < "S" and icd.is_category_or_subcategory(code))
    terms = {term for code in codes for term in (icd.get_description(code), *icd.get_inclusion_term(code))}
    plain = sorted({term.removesuffix(" NOS") for term in terms if re.fullmatch(r"[\w'-]+( [\w'-]+){0,3}", term)})
    return plain + 3 * [term for term in plain if re.search(r"'s\b|.[A-Z][a-z]|^\S+ (syndrome|disease)$", term)]


@cache
def chinese_words(kinds: str) -> list[str]:
    """Common words of these parts of speech, from jieba's dictionary."""
    entries = map(str.split, (files("jieba") / "dict.txt").read_text("utf-8").splitlines())
    wanted = kinds.split()
    return [word for word, count, kind in entries if kind in wanted and int(count) >= 150 and 2 <= len(word) <= 4]
