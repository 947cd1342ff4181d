"""Identifiers put where real sentences have a subject, a place or a time, from entries that training never saw.

Each is used once in its document, so that none is found by way of another, and four names in five have no title.
"""

import random
import re
from datetime import date, timedelta

from recipes.ner.lists import ORIGINS, Lists, converter
from recipes.ner.markup import Row, is_free, spliced

EVERYDAY, INDIGENOUS = "everyday words", "Indigenous"
_MOST_OF_A_KIND = 4  # in a document
_TITLED = 0.2

# What each pattern matches gives way to its template, where {} is the identifier and @ what was matched.
_ENGLISH = {
    "PERSON": {
        (
            r"(?:(?<=^)|(?<=[.?] )|(?<=\n))(?:He|She|The patient|Patient)(?= (?:[a-z]+(?:ed|s)|had|did|will|underwent) "
            r")"
        ): "{}",
        r"(?<=[a-z,] )the patient(?= [a-z]|[.,'’])": "{}",
        r"(?<=\. )(?:His|Her)(?= [a-z])": "{}'s",
        r"\b(?:[Hh]is|[Hh]er|[Mm]y) (?:wife|husband|mother|father|son|daughter|sister|brother|friend)(?= [a-z])": "{}",
        r"\b(?:sir|ma'am)(?=[.,?])": "{}",
    },
    "FACILITY": {
        (
            r"(?<= )(?:our|the|a local|another|an outside) (?:hospital|clinic|institution|emergency (?:department|"
            r"room))(?=[.,]| (?:with|for|and|because|on|in) )"
        ): "{}"
    },
    "GPE": {
        r"(?<= )at (?:home|work)(?=[.,]| (?:with|and|when) )": "in {}",
        r"(?<= )(?:returned|went|go) home\b": "went to {}",
        r"(?<= was )admitted(?= (?:with|for) )": "admitted from {}",
    },
    "DATE": {
        (
            r"(?<=[a-z] )(?:yesterday|last (?:week|month)|(?:\d+|two|three) (?:days|weeks|months) (?:ago|later|"
            r"earlier))\b"
        ): "on {}"
    },
}
_CHINESE = {
    "PERSON": {
        r"(?:^|(?<=[，。；：\s给給予知助对對向为為与與]))(?:患者|病人|患儿|病患|個案|宝宝|孩子)(?![的們们])": "{}",
        r"(?:^|(?<=[，。；\s]))(?:患者|病人|患儿|我妈妈?|我爸爸?|我老公|我儿子|我女儿)": "@{}",
        r"(?:^|(?<=[，。；\s]))[他她我](?=[现最今已也还有是在的])": "{}",
        r"(?<=\s)(?=[男女]性?，)": "{}，",
    },
    "FACILITY": {r"(?:(?<=[到至在于於去来來入])(?:当地医院|[医醫]院|急[诊診]室?|[门門][诊診])|[我外本]院)": "{}"},
    "GPE": {r"(?<=在)(?:当地|家中|家里|家)(?![医人屬属庭])": "{}", r"(?<=[，。])(?=(?:出现|出現|突发|发现))": "在{}"},
    "DATE": {r"(?<![\d一二两三四五六七八九十])(?:\d{1,2}|[一两兩三半]) ?(?:天|周|週|[个個]月)前|[昨今]天": "{}"},
}
_DATES = (
    "{0:%B} {0.day}",
    "{0:%B} {0.day}, {0.year}",
    "{0.day} {0:%b} {0.year}",
    "{0.month}/{0.day}/{0:%y}",
    "{0:%m/%d/%Y}",
    "{0.month}/{0.day}",
)
_CHINESE_DATES = ("{0.month}月{0.day}日", "{0.year}年{0.month}月{0.day}日", "{0:%Y-%m-%d}", "{0.month}月{0.day}号")


class Planter:
    def __init__(self, lists: Lists, language: str, seed: int = 0) -> None:
        self._lists, self._language, self._chance = lists, language, random.Random(seed)

    def __call__(self, row: Row) -> Row:
        """A planted span has a `group`."""
        changes: list[tuple[int, int, Row]] = []
        for kind, places in (_ENGLISH if self._language == "en" else _CHINESE).items():
            found = [(each, template) for place, template in places.items() for each in re.finditer(place, row["text"])]
            for each, template in self._chance.sample(found, min(len(found), _MOST_OF_A_KIND)):
                start, end = each.span()
                value, group = getattr(self, f"_{kind.lower()}")()
                others = row["text"] + " ".join(new["text"] for *_, new in changes)
                is_new = all(part.lower() not in others.lower() for part in value.split()) or kind != "PERSON"
                if is_new and is_free(row, start, end) and all(end + 8 < a or b + 8 < start for a, b, _ in changes):
                    if kind == "PERSON" and self._chance.random() < _TITLED:
                        template = template.replace("{}", self._titled())
                    before, _, after = template.replace("@", each[0]).partition("{}")
                    span = {"start": len(before), "end": len(before + value), "label": kind, "group": group}
                    changes.append((start, end, {"text": before + value + after, "spans": [span]}))
        return spliced(row, changes)

    def _titled(self) -> str:
        return self._chance.choice(["Mr. {}", "Ms. {}", "Mrs {}"] if self._language == "en" else ["{}先生", "{}女士"])

    def _person(self) -> tuple[str, str]:
        chance, lists = self._chance, self._lists
        if self._language != "en":
            return self._chinese_person()
        group = chance.choice([*ORIGINS, EVERYDAY])
        first, last = (
            own.draw(chance) for own in (lists.everyday_names if group == EVERYDAY else lists.by_origin[group])
        )
        if group == EVERYDAY:  # few people have two such names
            other_first, other_last = (own.draw(chance) for own in lists.by_origin[ORIGINS[0]])
            return chance.choice([f"{first} {other_last}", f"{other_first} {last}", first, last]), group
        return chance.choice([f"{first} {last}", f"{first} {last}", first, last]), group

    def _chinese_person(self) -> tuple[str, str]:
        chance, lists, draw = self._chance, self._lists, self._chance.random()
        if draw < 0.15:
            whole, given = (own.draw(chance) for own in lists.everyday_chinese)
            name = chance.choice([whole, lists.chinese_surnames["cn"].draw(chance) + given])
            return converter("s2tw").convert(name) if self._language == "tw" else name, EVERYDAY
        if draw < 0.25 and self._language == "tw":
            return "．".join(lists.indigenous_parts.draw(chance) for _ in range(2)), INDIGENOUS
        return lists.chinese_name(self._language, chance), "Han"

    def _facility(self) -> tuple[str, str]:
        own = self._lists.us_hospitals if self._language == "en" else self._lists.chinese_hospitals[self._language]
        return own.draw(self._chance), ""

    def _gpe(self) -> tuple[str, str]:
        own = self._lists.us_towns if self._language == "en" else self._lists.chinese_towns[self._language]
        return own.draw(self._chance), ""

    def _date(self) -> tuple[str, str]:
        day = date(2005, 1, 1) + timedelta(self._chance.randrange(7000))
        return self._chance.choice(_DATES if self._language == "en" else _CHINESE_DATES).format(day), ""
