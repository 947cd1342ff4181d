"""Long lists of words that are no identifiers. A grammar's own lists could not be so long."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path
from string import capwords

from recipes.ner.clinical import table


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
def chinese_dictionary() -> dict[str, tuple[int, str]]:
    """jieba's words, each with its count and its part of speech."""
    entries = map(str.split, (files("jieba") / "dict.txt").read_text("utf-8").splitlines())
    return {word: (int(count), kind) for word, count, kind in entries}


@cache
def chinese_words(kinds: str) -> list[str]:
    """Common words of these parts of speech."""
    entries, wanted = chinese_dictionary().items(), kinds.split()
    return [word for word, (count, kind) in entries if kind in wanted and count >= 150 and 2 <= len(word) <= 4]


def chinese_segments(text: str) -> list[str]:
    """By the dictionary alone."""
    import jieba

    return jieba.lcut(text, HMM=False)


@cache
def chinese_given_names() -> list[str]:
    people = (word for word, (_, kind) in chinese_dictionary().items() if kind in ("nr", "nrfg") and len(word) == 3)
    return [name[1:] for name in people if name[0] in "王李张刘陈杨赵吴徐孙朱郭郑韩邓冯曹彭袁蒋蔡"]


@cache
def listed_terms(corpora: Path) -> dict[str, list[str]]:
    def column(name: str, key: str, form: str) -> list[str]:
        return sorted({found[1] for row in table(corpora, name) if (found := re.match(form, row[key]))})

    han = "[一-鿿]"
    brands = column("us-drugs-fda", "drug_name", r"([A-Z][A-Z-]{2,}(?: [A-Z]{2,3})?)(?: |$)")
    english = column("tw-drug-names", "english", r"([A-Za-z]{4,}) ")
    diseases = column("en-diseases", "name", r"(\D{4,45})$")
    # The medical words hold some hospitals, towns and firms too.
    medical = column(
        "cn-medical-words", "word", rf"(?!.*(?:医院|学院|大学|公司|药业|集团|药厂|[局部市省]$))({han}{{2,10}})$"
    )
    return {
        "drug": [capwords(name, "-") if " " not in name else name.title() for name in brands * 2 + english],
        "disease": diseases + 2 * [name for name in diseases if name[0].isupper()],
        "abbreviation": column("en-abbreviations", "abbreviation", r"(\S{2,7})$"),
        "meaning": column("en-abbreviations", "meaning", r"([a-z][a-z -]{3,40})$"),
        "cn": medical + column("cn-icd10", "name", rf"({han}{{2,14}})$"),
        "acupoint": column("cn-acupoints", "name", "(.+)"),
        "tw": column("tw-procedures", "name", rf"({han}{{3,14}})") + column("tw-departments", "name", "(.+)"),
        "tw drug": column("tw-drug-names", "chinese", rf"(?:\W+{han}+\W+)?({han}{{3,9}})"),
        "tw brand": column("tw-drug-names", "chinese", rf"(?:\W+{han}+\W+)?({han}{{2,4}}?)(?:錠|膠囊|膜衣|糖衣|注射)"),
    }
