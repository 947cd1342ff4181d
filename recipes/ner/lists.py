"""Lists of names, hospitals and towns. A share of each is kept from training, for dev and for testing."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from string import capwords
from zlib import crc32

from opencc import OpenCC

from recipes import prose
from recipes.ner.clinical import table
from recipes.ner.lookalikes import chinese_dictionary

_TEST, _DEV = 8, 4  # per cent
_ALWAYS_TAUGHT = 100  # of the commonest names, which no shipped model should lack
_LEAST_EVERYDAY = 8  # times in lower case, in two million words of Wikipedia
# The least share of a name's bearers, for a surname and for a first name.
_ORIGINS = {
    "white": ("white", 0.85, "pctwhite", 90),
    "Black": ("black", 0.5, "pctblack", 25),
    "Hispanic": ("hispanic", 0.6, "pcthispanic", 50),
    "Asian or Pacific": ("asian_pacific", 0.6, "pctapi", 50),
    "Native American or mixed": ("other", 0.4, "pctwhite", 0),
}
ORIGINS = tuple(_ORIGINS)

converter = cache(OpenCC)


def split_of(value: str) -> str:
    """The same in any case and either script."""
    draw = crc32((value.casefold() if value.isascii() else converter("t2s").convert(value)).encode()) % 100
    return "test" if draw < _TEST else "dev" if draw < _TEST + _DEV else "train"


@cache
def wikipedia_words(corpora: Path) -> Counter[str]:
    """As written, leaving out the first word of each sentence."""
    inside = re.compile(r"(?<=[a-z,;] )[A-Za-z]+")
    return Counter(word for text in prose.english_wikipedia(corpora) for word in inside.findall(text))


class Weighted:
    def __init__(self, weights: Mapping[str, float] | Iterable[str]) -> None:
        self.weights = dict(weights) if isinstance(weights, Mapping) else dict.fromkeys(weights, 1.0)
        self._values, self._totals = list(self.weights), list(accumulate(self.weights.values()))

    def draw(self, chance: random.Random) -> str:
        return chance.choices(self._values, cum_weights=self._totals)[0]

    def only(self, wanted: Iterable[str]) -> "Weighted":
        return Weighted({value: self.weights[value] for value in wanted if value in self.weights})


class Lists:
    """One split's entries. A common name weighs more than a rare one, but by less than in life."""

    def __init__(self, corpora: Path, split: str) -> None:
        self.corpora, self._split = corpora, split

    def _own(self, weights: Mapping[str, float] | Iterable[str], *, always_taught: int = 0) -> Weighted:
        weights = Weighted(weights).weights
        taught = set(sorted(weights, key=weights.__getitem__, reverse=True)[:always_taught])
        splits = {value: "train" if value in taught else split_of(value) for value in weights}
        return Weighted({value: weight for value, weight in weights.items() if splits[value] == self._split})

    def _column(self, name: str, column: str = "name") -> list[str]:
        return [row[column] for row in table(self.corpora, name)]

    @cached_property
    def _english(self) -> tuple[Weighted, Weighted]:
        """First names and surnames. They share one rule, since many a name is both."""
        births = Counter[str]()
        for row in table(self.corpora, "us-first-names-ssa"):
            births[row["name"]] += int(row["count"])
        for name in self._column("us-first-names-race", "firstname"):
            births[name.title()] += 300  # the bearers of many were born abroad
        firsts = {name: count**0.5 for name, count in births.most_common() if name not in ("Unknown", "Baby", "Infant")}
        lasts = {
            name.title(): (rank + 50) ** -0.75 for rank, name in enumerate(self._column("us-surnames-2010", "surname"))
        }
        taught = {*list(firsts)[:_ALWAYS_TAUGHT], *list(lasts)[:_ALWAYS_TAUGHT]}
        first, last = (
            Weighted(
                {name: own[name] for name in own if ("train" if name in taught else split_of(name)) == self._split}
            )
            for own in (firsts, lasts)
        )
        return first, last

    @property
    def first_names(self) -> Weighted:
        return self._english[0]

    @property
    def surnames(self) -> Weighted:
        return self._english[1]

    @cached_property
    def everyday_names(self) -> tuple[Weighted, Weighted]:
        """Fairly common first names and surnames that are words too, such as Hope and Short."""
        words = wikipedia_words(self.corpora)
        first, last = (
            own.only(
                name
                for name, weight in own.weights.items()
                if weight > least and words[name.lower()] >= _LEAST_EVERYDAY
            )
            for own, least in zip(self._english, (1000**0.5, 10_000**-0.75), strict=True)
        )
        return first, last

    @cached_property
    def words_as_names(self) -> Weighted:
        """Every word that somebody bears as a name, but for those that hold a sentence together."""
        counts = wikipedia_words(self.corpora)
        return Weighted(name for own in self._english for name in own.weights if 3 <= counts[name.lower()] < 400)

    @cached_property
    def by_origin(self) -> dict[str, tuple[Weighted, Weighted]]:
        """First names and surnames that are no everyday words."""
        words = wikipedia_words(self.corpora)

        def borne(file: str, column: str, share: str, least: float) -> list[str]:
            names = (row[column].title() for row in table(self.corpora, file) if float(row[share]) >= least)
            return [name for name in names if words[name.lower()] < _LEAST_EVERYDAY]

        return {
            origin: (
                self.first_names.only(borne("us-first-names-race", "firstname", *rule[2:])),
                self.surnames.only(borne("us-surnames-2010", "surname", *rule[:2])),
            )
            for origin, rule in _ORIGINS.items()
        }

    @cached_property
    def us_hospitals(self) -> Weighted:
        names = (re.sub(r",? (?:INC|LLC|THE)\.?$", "", name) for name in self._column("us-hospitals"))
        return self._own(
            re.sub(r" (?:Of|And|At|The)\b", lambda word: word[0].lower(), capwords(name)) for name in names
        )

    @cached_property
    def us_towns(self) -> Weighted:
        return self._own(Counter(map(capwords, self._column("us-hospitals", "city"))), always_taught=_ALWAYS_TAUGHT)

    @cached_property
    def chinese_surnames(self) -> dict[str, Weighted]:
        """They are too few to be split."""
        return {
            region: Weighted(
                {row["surname"]: float(row[count]) ** 0.7 for row in table(self.corpora, f"{region}-surnames")}
            )
            for region, count in (("cn", "frequency"), ("tw", "count"))
        }

    @cached_property
    def name_characters(self) -> dict[str, Weighted]:
        """The mainland's, by their position in a given name."""
        weights: dict[str, Counter[str]] = defaultdict(Counter)
        for row in table(self.corpora, "cn-given-name-characters"):
            weights[row["position"]][row["character"]] += (int(row["rank"]) + 20) ** -0.5
        return {position: Weighted(own) for position, own in weights.items()}

    @cached_property
    def given_names(self) -> dict[str, Weighted]:
        """Of two characters. The mainland's are its own few, pairs of its characters, and Taiwan's older names."""
        rows = table(self.corpora, "tw-given-names")
        taiwan = {row["name"]: (int(row["male"]) + 3 * int(row["female"])) ** 0.5 for row in rows}
        taiwan |= {row["name"]: 12 for row in table(self.corpora, "tw-top-names") if row["kind"] != "surname"}
        mainland = {converter("t2s").convert(name): weight for name, weight in taiwan.items()}
        chance, (first, second) = random.Random(0), (self.name_characters[at] for at in ("first", "second"))
        mainland |= {first.draw(chance) + second.draw(chance): 1.5 for _ in range(15_000)}
        mainland |= dict.fromkeys(self._column("cn-given-names"), 12)
        return {
            region: self._own({name: weight for name, weight in names.items() if len(name) == 2})
            for region, names in (("cn", mainland), ("tw", taiwan))
        }

    @cached_property
    def everyday_chinese(self) -> tuple[Weighted, Weighted]:
        """Words that could be a whole name, such as 白雪, and words that could be a given name, such as 胜利."""
        surnames = list(self.chinese_surnames["cn"].weights)[:150]
        taiwan = Counter(converter("t2s").convert("".join(self._column("tw-given-names"))))
        named = {char for at in ("only", "second") for char in self.name_characters[at].weights}
        named |= {char for char, count in taiwan.items() if count >= 20}
        words = [
            word
            for word, (count, kind) in chinese_dictionary().items()
            if len(word) == 2 and count >= 100 and word[1] in named and kind[0] in "nav" and kind != "ns"
        ]
        return self._own(word for word in words if word[0] in surnames), self._own(
            word for word in words if word[0] in named
        )

    @cached_property
    def indigenous_parts(self) -> Weighted:
        return self._own(
            row["part"] for row in table(self.corpora, "tw-indigenous-name-parts") if row["script"] != "Latin"
        )

    @cached_property
    def chinese_hospitals(self) -> dict[str, Weighted]:
        taiwan = {
            name: 20 if name.endswith("醫院") else 1 for name in self._column("tw-hospitals-clinics") if len(name) < 16
        }
        endings = ("人民医院", "中医院", "中心医院", "妇幼保健院", "第二医院")
        mainland = [
            town + ("卫生院" if town[-1] in "镇乡" else endings[crc32(town.encode()) % len(endings)])
            for town in self.chinese_towns["cn"].weights
        ]
        return {
            "cn": Weighted(dict(zip(mainland, self.chinese_towns["cn"].weights.values(), strict=True))),
            "tw": self._own(taiwan),
        }

    @cached_property
    def chinese_towns(self) -> dict[str, Weighted]:
        rows = table(self.corpora, "cn-divisions")
        mainland = {
            row["name"]: 1 if len(row["code"]) > 6 else 20
            for row in rows
            if re.fullmatch(".{2,5}[市县区镇乡]", row["name"]) and not row["code"].endswith("0000")
        }
        return {
            "cn": self._own(mainland),
            "tw": self._own(name for name in self._column("tw-townships", "township") if len(name) > 2),
        }

    @cached_property
    def taiwan_roads(self) -> Weighted:
        return self._own(name for name in self._column("tw-roads", "road") if name.endswith(("路", "街", "段")))

    def chinese_name(self, region: str, chance: random.Random) -> str:
        """A given name of one character is too short to keep from training, so there the whole name is."""
        surnames = self.chinese_surnames[region]
        if chance.random() > (0.2 if region == "cn" else 0.03):
            return surnames.draw(chance) + self.given_names[region].draw(chance)
        while split_of(name := surnames.draw(chance) + self.name_characters["only"].draw(chance)) != self._split:
            pass
        return converter("s2tw").convert(name) if region == "tw" else name
