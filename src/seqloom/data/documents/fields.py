"""The field codes and bookmarks that Word writes in both DOCX and RTF."""

import re

from seqloom.data.records.draft import Draft, Form, Put

_TO_A_FILE = re.compile(r"(?is)\s*(?:HYPERLINK(?!\s+\\l\s)|INCLUDE\w*|IMPORT|LINK|DDE\w*|DATABASE|RD)\b")
_TO_A_BOOKMARK = re.compile(r'(?is)(\s*(?:(?:PAGE|NOTE)?REF\s+|HYPERLINK\s+\\l\s+"))([^\s"]+)("?(?:\s+\\[a-z]\b)*)')
_WORDS_OWN = re.compile(r"_(?:Toc|Ref|Hlk|Hlt)\d+|_GoBack|_top")
_ONLY_SWITCHES = re.compile(r'\s*\w+(?:\s+\\[@#]\s*"[^"]*"|\s+\\\*\s*\w+|\s+\\\w(?:\s+"\d-\d")?)*\s*')
NO_TARGET = "about:blank"


class Fields:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._bookmarks: dict[str, str] = {}

    def bookmark(self, name: str) -> str:
        """No reader sees the name, so each gets a number."""
        if _WORDS_OWN.fullmatch(name):
            return name
        return self._bookmarks.setdefault(name.casefold(), f"bookmark{len(self._bookmarks) + 1}")

    def scan(self, code: str, put: Put) -> None:
        if _TO_A_FILE.match(code):
            self._draft.dropped["link"] += 1
            put(f' HYPERLINK "{NO_TARGET}" ')
        elif found := _TO_A_BOOKMARK.match(code):
            put(f"{found[1]}{self.bookmark(found[2])}{found[3]} ")
        elif not _ONLY_SWITCHES.fullmatch(code):
            self._draft.add(Form.TEXT, code, put, "field code")
