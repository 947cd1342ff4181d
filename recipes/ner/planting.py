"""Identifiers planted in real prose, where its sentences have a person, a place or a time, and in the written notes."""

import re
from collections.abc import Iterator
from pathlib import Path

from recipes.ner.grammar import Grammar
from recipes.ner.markup import Row, is_free, spliced, unmarked

_NOTES = Path(__file__).with_name("notes")
_SLOT = re.compile(r"\{([\w.]+)\}")

_NAME = (
    "{{given}|{given}|{given}|{surname}|{surname}|[[PERSON:{e_natural}]]|[[PERSON:{e_natural}]]|"
    "[[PERSON:{e_natural}]]|{person}|{titled}}"
)
_KIN = (
    "wife|husband|mother|father|mom|dad|son|daughter|sister|brother|friend|partner|parents?|aunt|uncle|grand\\w+|"
    "neighbou?r|[gb]\\w+friend"
)
_NO_NOUN = r"(?=[.,;]| (?:with|for|and|because|on|in|by|after|due|where|to|as|at|when|complain\w+) )"
_UNITS = r"(?:\d+|an?|one|two|three|four|five|six|several|a few) (?:day|week|month|year)s?"
# A pattern, the chance that a match is taken, and what takes its place: a line of the grammar, with @ for the match.
_ENGLISH = [
    (r"\b(?:[Hh]e|[Ss]he)\b(?!['’]| ')", 0.2, _NAME),
    (
        r"\b(?:(?:[Tt]he|[Oo]ur|[Tt]his) (?:patient|child|boy|girl|woman|man|baby)|(?<![a-z] )Patient)(?=[.,'’]| "
        r"(?!with|who|population)[a-z])",
        0.3,
        f"{{{_NAME}|{_NAME}|{_NAME}|{_NAME}|@{{ | }}{_NAME}}}",
    ),
    (r"\b(?:[Hh]is|Her)(?= [a-z])", 0.06, f"{_NAME}'s"),
    (r"\b(?:him\b|her(?=[.,]| (?:to|that|a|an|the|on|in|for|about|with|back) ))", 0.3, _NAME),
    (r"\bAn?(?= \d+[- ]years?[- ]old)", 0.15, f"{_NAME}{{ is a| is a|, a| was a| - a}}"),
    (
        r"(?<=-old )(?:man|woman|male|female|boy|girl)(?= (?:is|was|presents|presented|comes|with) )",
        0.1,
        f"@{{, {_NAME},| named {_NAME}| ({_NAME})| from {{place}}| from {{city}}| living in {{city}}| who works at "
        f"{{employer}}}}",
    ),
    (
        rf"(?i:\b(?:his|her|my|their|the|your) (?:{_KIN}))\b",
        0.3,
        f"{{{_NAME}|{{given}}|@ {{given}}|@ {{given}}|@, {_NAME},|@ ({{given}})}}",
    ),
    (
        r"(?i:\b(?:the|his|her|my|your|a) (?:primary care )?(?:physician|doctor|surgeon|pediatrician|provider|nurse|"
        r"\w+ologist|pcp))(?=[ .,])",
        0.2,
        "{{clinician}|{clinician}|{surname}|[[PERSON:{e_natural}]]|@ {clinician}|@, {full_name},}",
    ),
    (r"\b(?:sir|ma'am|miss)\b(?=[.,?!])", 0.4, "{{given}|{given}|{titled}}"),
    (
        r"(?i:\b(?:hi|hello|hey|good (?:morning|afternoon)|thanks|thank you|bye|take care))(?=[.,!]| (?:how|so|i|"
        r"it's) )",
        0.3,
        "@{ |, }{{given}|{given}|{titled}}",
    ),
    (r"(?<=\] )(?:okay|alright|all right|so|well|now)(?= (?:so|i|let's|you|how|what|do|can|tell) )", 0.03, "@ {given}"),
    (r"\b(?:They|We)(?= \w+ed )", 0.03, f"{{{_NAME}|{_NAME} and {_NAME}}}"),
    (
        r"\b(?:was|were) (?:performed|reviewed|done|seen|examined|evaluated|obtained|confirmed|discussed)(?=[.,])",
        0.15,
        f"@ {{by {_NAME}|by {{clinician}}|with {_NAME}|at {{hospital}}|in {{city}}|on {{date}}|{{date}}|at {{time}}}}",
    ),
    (
        rf"\b(?:our|the|an?|another|this|his|her) (?:(?:local|outside|nearby|tertiary|referral|outpatient|community|"
        rf"other) )?(?:hospital|clinic|institution|institute|cent(?:er|re)|department|facility|office|emergency "
        rf"(?:department|room)|ED|ER|er|urgent care|nursing home){_NO_NOUN}",
        0.3,
        "{{hospital}|{hospital}|{hospital}|the {hospital}|{hospital} in {city}|@ in {city}|@ at {hospital}|"
        "{hospital} {ED|ER|emergency department}}",
    ),
    (r"\b(?:the|your|her|his|my) pharmacy\b", 0.4, "{{pharmacy}|{pharmacy} on {street}|@ in {city}}"),
    (r"(?<= )(?:at|from|to) (?:school|college)\b", 0.3, "{at|from|to} {school}"),
    (r"(?<= )(?:at work|works as an? [a-z]+)(?=[., ])", 0.25, "@ {at {employer}|for {employer}|in {city}|at {venue}}"),
    (r"(?<= )at home\b", 0.15, "{in {city}|@ in {place}|@ in {city}|at {address}|at {venue}}"),
    (
        r"\b(?:lives|lived|moved|traveled|travelled|vacation|trip|hiking|camping|born|grew up)(?= (?:with|alone|"
        r"and)|[.,])",
        0.4,
        "@ {in|in|to|near|outside} {{city}|{city}|{place}}",
    ),
    (
        r"\b(?:admitted|referred|transferred|presented|discharged|hospitali[sz]ed|returned|went)(?= (?:with|for|"
        r"after|because|due|home)\b)",
        0.12,
        "@ {to {hospital}|from {hospital}|from {city}|to {city}|on {date}|{date}}",
    ),
    (
        rf"(?i:\b(?:yesterday|last (?:week|month|night|year)|{_UNITS} (?:ago|later|earlier))\b)",
        0.2,
        "{on |on |in |}{date}",
    ),
    (r"(?<= )today\b", 0.05, "{on {date}|@, {date},|{date}|at {time}}"),
]
_EDGE = r"(?:^|(?<=[，。；：、？！,;:\s)）]))"
_HAN_NAME = "{{name}|{name}|{name}|{name}|{name}|{name}|{name}|{given}|{titled}}"
_CHINESE = [
    (
        rf"(?:{_EDGE}|(?<=[给給予知助对對向为為与與请請让讓嘱囑把将將问問若如当當但而因导導使现現估]))(?:[该該此本这這][位名]?)?(?:患者|病人|患儿|病患|病童|個案|宝宝|孩子|小孩|[产產孕][妇婦])(?![们們])",
        0.35,
        f"{{{_HAN_NAME}|{_HAN_NAME}|{_HAN_NAME}|@{{name}}}}",
    ),
    (
        r"我的?(?:妈妈?|爸爸?|母亲|父亲|老公|老婆|儿子|女儿|朋友|[姐妹哥弟奶爷]{1,2}|家宝宝|同事|婆婆|[男女]朋友)|家[属屬]",
        0.4,
        f"{{{_HAN_NAME}|@{{name}}|@{{given}}}}",
    ),
    (r"(?<![其自吉])[他她](?![们們人])", 0.3, _HAN_NAME),
    (rf"(?:{_EDGE}|(?<=[问议果是为给]))[我你您](?![们們好国國院科])", 0.06, _HAN_NAME),
    (rf"{_EDGE}(?:一[位名] ?)?(?=\d+ ?[岁歲])", 0.15, "{name}{，|，| |是|是一位|為|}"),
    (rf"{_EDGE}(?=[男女]性?[，,])", 0.3, "{|患者}{name}{，|，|,| }"),
    (r"(?<=[岁歲])的?(?:[男女][性童孩]|婦[人女])(?:病人|患者)?", 0.15, "@{name}"),
    (r"(?<![治院科任])(?:[医醫][生师師]|大夫|[护護]理?[士師])(?![们們])", 0.07, "{{doctor}|{doctor}|{name}|@{name}}"),
    (
        r"(?<=[到至在于於去来來入往送經经])(?:[当當]地|正规|附近)?的?(?:[医醫]院|急[诊診]室?|[门門][诊診]|[诊診]所)|[我外本]院",
        0.2,
        "{hospital}{|||{急诊|門診}}",
    ),
    (r"(?<=[来來])院|(?<=[，。])(?=就[诊診医醫]|住院|入院)", 0.2, "{|到|在}{hospital}"),
    (r"(?<=[在到回])(?:[当當]地|家中|家里|老家|外地|家)(?![医醫人屬属庭正长])", 0.3, "{place}"),
    (
        r"(?<=[，。])(?=出[现現]|突[发發然]|[发發][现現]|接受|做了|吃了)",
        0.04,
        "{在{place}|在{venue}|{date}|{于|於}{date}|{name}}",
    ),
    (
        r"(?<![\d一二两兩三四五六七八九十])(?:\d{1,2}|[一两兩三半几]) ?(?:天|周|週|[个個]月|年)前|[昨今前]天",
        0.25,
        "{date}",
    ),
]
_PLACES = {
    language: [(re.compile(pattern), chance, line) for pattern, chance, line in places]
    for language, places in (("en", _ENGLISH), ("cn", _CHINESE), ("tw", _CHINESE))
}


def planted(row: Row, language: str, grammar: Grammar) -> Row:
    chance, text = grammar.random, row["text"]
    changes: list[tuple[int, int, Row]] = []
    found = [(each, share, line) for pattern, share, line in _PLACES[language] for each in pattern.finditer(text)]
    for each, share, line in found:
        start, end = each.span()
        if chance.random() < share and is_free(row, start, end) and all(end < a or b < start for a, b, _ in changes):
            changes.append(
                (start, end, _like_its_text(unmarked(grammar.fill(language, line).replace("@", each[0])), text))
            )
    return spliced(row, changes)


def written_notes(language: str, grammar: Grammar) -> Iterator[Row]:
    """Model-written documents of the kinds that the real texts lack, with their slots filled."""
    for path in sorted((_NOTES / language).glob("*.txt")):
        for text in map(str.strip, path.read_text(encoding="utf-8").split("\n---\n")):
            around = _SLOT.sub("", text)
            slots = [(*slot.span(), unmarked(grammar.expand(language, slot[1]))) for slot in _SLOT.finditer(text)]
            yield spliced({"text": text, "spans": []}, [(a, b, _like_its_text(new, around)) for a, b, new in slots])


def _like_its_text(new: Row, text: str) -> Row:
    changed = (
        new["text"]
        if not text.isascii()
        else new["text"].upper()
        if text.isupper()
        else new["text"].lower()
        if text.islower()
        else new["text"]
    )
    return new | {"text": changed} if len(changed) == len(new["text"]) else new
