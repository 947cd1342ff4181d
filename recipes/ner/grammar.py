"""Generates marked texts. `python -m recipes.ner.grammar CORPORA en [SECTION] [COUNT]` prints some.

Each folder in grammars/ is a language. Its files hold sections, each a line `## name` and then one alternative a line.
A line that begins with // is a comment. In an alternative:

    {name}  {en.name}    an alternative of that section, or a value from fillers.py
    {a|b|}               one of these, which may be empty or hold more braces
    {1..28}  {01..12}    a number, as wide as the first if that begins with 0
    {#8}  {^2}           so many digits, or capital letters
    [[PERSON:...]]       a span
    \\n  \\t               a line break, a tab

A tenth of each long section, be it of templates or of names, is for dev alone.
"""

import random
import re
import string
import sys
from collections import defaultdict
from pathlib import Path
from zlib import crc32

from recipes.ner.fillers import Fillers

_FOLDER = Path(__file__).with_name("grammars")
_LEAST_TO_SPLIT = 40

Choice = list[list["str | Choice"]]
"""What stands between braces: alternatives, each a row of text and further braces."""


class Grammar:
    def __init__(self, corpora: Path, *, dev: bool, seed: int) -> None:
        self.random = random.Random(seed)
        self._fillers = Fillers(corpora, self.random, dev=dev)
        lines: dict[str, list[str]] = defaultdict(list)
        for path in sorted(_FOLDER.glob("*/*.txt")):
            for line in path.read_text(encoding="utf-8").splitlines():
                if line.startswith("## "):
                    section = lines[f"{path.parent.name}.{line[3:].strip()}"]
                elif line.strip() and not line.startswith("//"):
                    section.append(line.replace("\\n", "\n").replace("\\t", "\t"))
        self._sections = {name: _share(own, dev=dev) for name, own in lines.items()}
        self._parsed: dict[str, Choice] = {}

    def expand(self, language: str, name: str) -> str:
        if found := re.fullmatch(r"(\d+)\.\.(\d+)", name):
            width = len(found[1]) if found[1].startswith("0") else 1
            return f"{self.random.randint(int(found[1]), int(found[2])):0{width}}"
        if name[0] in "#^":
            alphabet = string.digits if name[0] == "#" else string.ascii_uppercase
            return "".join(self.random.choices(alphabet, k=int(name[1:])))
        full = name if "." in name else f"{language}.{name}"
        if full not in self._sections:
            return self._fillers(full.partition(".")[2])
        return self.fill(full.partition(".")[0], self.random.choice(self._sections[full]))

    def fill(self, language: str, line: str) -> str:
        if line not in self._parsed:
            self._parsed[line] = _parse(line)
        return self._join(language, self._parsed[line][0])

    def _join(self, language: str, row: list["str | Choice"]) -> str:
        parts = []
        for part in row:
            if isinstance(part, str):
                parts.append(part)
            elif len(part) == 1:
                parts.append(self.expand(language, self._join(language, part[0])))
            else:
                parts.append(self._join(language, self.random.choice(part)))
        return "".join(parts)


def _share(lines: list[str], *, dev: bool) -> list[str]:
    own = [line for line in lines if (crc32(line.encode()) % 10 == 0) == dev]
    return own if len(set(lines)) >= _LEAST_TO_SPLIT and own else lines


def _parse(line: str) -> Choice:
    stack: list[Choice] = [[[]]]
    for piece in re.split(r"([{}|])", line):
        if piece == "{":
            stack.append([[]])
        elif piece == "}" and len(stack) > 1:
            inner = stack.pop()
            stack[-1][-1].append(inner)
        elif piece == "|" and len(stack) > 1:
            stack[-1].append([])
        elif piece == "}":
            raise ValueError(f"a brace was never opened in {line!r}")
        else:
            stack[-1][-1].append(piece)
    if len(stack) > 1:
        raise ValueError(f"a brace is never closed in {line!r}")
    return stack[0]


if __name__ == "__main__":
    corpora, language, section, count = [*sys.argv[1:], *["en", "note", "20"][len(sys.argv) - 2 :]]
    grammar = Grammar(Path(corpora), dev=False, seed=random.randrange(2**32))
    print(*(grammar.expand(language, section) for _ in range(int(count))), sep="\n---\n")
