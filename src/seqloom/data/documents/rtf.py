"""RTF. Only the text that changes is written anew, and every other byte stays."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from seqloom.data.documents.fields import Fields
from seqloom.data.records.draft import Draft, Form, Run
from seqloom.errors import InputError
from seqloom.io.limits import DEEPEST_MARKUP

_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>\r\n|.)"
    r"|(?P<brace>[{}])|[\r\n\0]+|(?P<text>[^\\{}\r\n\0]+)",
    re.DOTALL,
)
_DESTINATION = re.compile(r"\s*(?P<optional>\\\*\s*)?\\(?P<name>[a-zA-Z]+)")
_OPEN_WORD = re.compile(r"\\[a-zA-Z]+-?\d*")
_CHARACTERS = {"\\": "\\", "{": "{", "}": "}", "~": "\xa0", "-": "\xad", "_": "\u2011", "emdash": "—", "endash": "–"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•", "emspace": "\u2003"}
_GAPS = dict.fromkeys(("par", "line", "row", "nestrow", "sect", "page", "column", "\n", "\r", "\r\n"), "\n")
_GAPS |= dict.fromkeys(("tab", "cell", "nestcell"), "\t")
_CODE_PAGES = {77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255}
_CODE_PAGES |= {178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}
_TIMES = ("revdttm", "revdttmdel", "crdate", "prdate", "srdate", "trdate")

_ROLES = {
    "image": "pict shppict nonshppict NeXTGraphic svb listpicture",
    "embedded object": "object objdata fontemb fontfile datastore datafield htmltag mhtmltag",
    "property": "info userprops docvar template nextfile mailmerge filetbl protusertbl passwordhash password xmlnstbl "
    "xmlopen xmlclose atndate atntime atnicn themedata colorschememapping hlinkbase hl",
    "settings": "fonttbl colortbl expandedcolortbl latentstyles rsidtbl listtable listoverridetable generator pgdsctbl "
    "sn atnref atrfstart atrfend pnseclvl defchp defpap wgrffmtfilter",
    "styles": "stylesheet",
    "author": "revtbl atnauthor atnid",
    "bookmark": "bkmkstart bkmkend",
    "field code": "fldinst",
    "aside": "header headerl headerr headerf footer footerl footerr footerf footnote annotation shptxt sv xe tc",
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_DROPPED = ("image", "embedded object", "property")


@dataclass
class _Group:
    role: str = "text"
    runs: list[tuple[Run, str]] = field(default_factory=list)
    """Those of its destination, which the groups inside it share."""
    is_destination: bool = True
    start: int = 0
    font: int | None = None
    fallback: int = 1
    """How many characters follow a \\u for readers that know no Unicode."""
    change: str = ""


def parse_rtf(content: bytes, draft: Draft) -> Callable[[], bytes]:
    reader = _Reader(content.decode("latin-1").lstrip("\xef\xbb\xbf \t\r\n"), draft)
    reader.read()
    return lambda: "".join(reader.pieces).encode("latin-1")


class _Reader:
    def __init__(self, source: str, draft: Draft) -> None:
        self._source, self._draft, self._fields = source, draft, Fields(draft)
        self.pieces: list[str] = []
        self._groups = [_Group()]
        self._code_page, self._default_font, self._fonts = 1252, 0, dict[int, int]()
        self._raw: list[str] = []
        self._read: list[str | bytearray] = []
        """The run that is being read, as it stands and as characters or bytes."""
        self._to_skip = 0

    def read(self) -> None:
        at, source = 0, self._source
        if not source.startswith("{\\rtf"):
            raise InputError(
                f"{self._draft.place}: this is not RTF, which begins with {{\\rtf. Name its true --format."
            )
        while token := _TOKEN.match(source, at):
            at = token.end()
            if token["word"] == "bin":
                at += max(int(token["number"] or 0), 0)
                self._draft.dropped["embedded object"] += self._groups[-1].role not in _DROPPED
            elif token["brace"]:
                self._end_run()
                self._to_skip = 0
                self._open(at) if token["brace"] == "{" else self._close()
            elif not self._take_as_text(token):
                self._end_run()
                self._control(token)
        self._end_run()
        if len(self._groups) > 1:
            raise InputError(f"{self._draft.place}: this RTF ends inside a group, so it is cut short. Export it again.")
        self._scan(self._groups[0])

    def _open(self, at: int) -> None:
        if len(self._groups) > DEEPEST_MARKUP:
            raise InputError(
                f"{self._draft.place}: the RTF is nested deeper than the limit of {DEEPEST_MARKUP} groups."
            )
        outer, found = self._groups[-1], _DESTINATION.match(self._source, at)
        role = found and (_ROLE_OF.get(found["name"]) or ("aside" if found["optional"] else None))
        if found and found["name"] in ("author", "operator"):
            role = "author"
        elif outer.role in _DROPPED or (outer.role in ("settings", "styles") and role not in _DROPPED):
            role = None
        group = replace(outer, is_destination=bool(role), start=len(self.pieces))
        self._groups.append(replace(group, role=role, runs=[], change="") if role else group)
        self.pieces.append("{")

    def _close(self) -> None:
        self.pieces.append("}")
        if len(self._groups) > 1 and (group := self._groups.pop()).is_destination:
            self._scan(group)

    def _scan(self, group: _Group) -> None:
        draft, runs = self._draft, [run for run, _ in group.runs if run.put]
        whole = "".join(run.text for run in runs)

        def put_whole(new: str) -> None:
            for at, run in enumerate(runs):
                assert run.put
                run.put("" if at else new)

        if group.role in _DROPPED:
            draft.dropped["document property" if group.role == "property" else group.role] += 1
            draft.afterwards(partial(self._blank, group.start, len(self.pieces)))
        elif group.role == "author":
            names = [f"{name};" for name in whole.split(";")[:-1]] or [whole]
            for name in names:
                draft.known.add(name.removesuffix(";"), "PERSON")
            put_whole("".join("Unknown" + ";" * name.endswith(";") for name in names))
        elif group.role == "bookmark":
            put_whole(self._fields.bookmark(whole))
        elif group.role == "field code":
            self._fields.scan(whole, put_whole)
        elif group.role == "styles":
            draft.passage(runs, "style", Form.CODE)
        elif group.role == "text" or (group.role == "aside" and not re.fullmatch(r"[-\d;,() ]{0,9}", whole)):
            draft.revised(group.runs, "text")

    def _blank(self, start: int, end: int) -> None:
        # An empty group, since it may be all that ends the control word before it.
        self.pieces[start:end] = ["{}", *[""] * (end - start - 1)]

    def _take_as_text(self, token: re.Match[str]) -> bool:
        name, group = token["word"] or token["symbol"], self._groups[-1]
        if token["text"] or token["byte"]:
            data = token["text"].encode("latin-1") if token["text"] else bytes.fromhex(token["byte"])
            data, self._to_skip = data[self._to_skip :], max(self._to_skip - len(data), 0)
            self._add_bytes(data)
        elif name == "u" and token["number"]:
            self._read.append(chr(int(token["number"]) % 2**16))
            self._to_skip = group.fallback
        elif name in _CHARACTERS and self._to_skip:
            self._to_skip -= 1
        elif name in _CHARACTERS:  # the second byte of a Big5 or GBK character may be one of \ { }
            self._add_bytes(name.encode()) if name in "\\{}" else self._read.append(_CHARACTERS[name])
        elif name or not self._raw:
            return False
        self._raw.append(token[0])
        return True

    def _add_bytes(self, data: bytes) -> None:
        if self._read and isinstance(last := self._read[-1], bytearray):
            last.extend(data)
        else:
            self._read.append(bytearray(data))

    def _control(self, token: re.Match[str]) -> None:
        name, number, group = token["word"] or token["symbol"], int(token["number"] or 1), self._groups[-1]
        self.pieces.append(f"\\{name}0 " if name in _TIMES else token[0])
        if name in _GAPS:
            group.runs.append((Run(_GAPS[name]), ""))
        elif name == "ansicpg":
            self._code_page = number
        elif name == "deff":
            self._default_font = number
        elif name == "f":
            group.font = number
        elif name == "uc":
            group.fallback = min(max(number, 0), 4)
        elif name in ("fcharset", "cpg") and group.font is not None and (name == "cpg" or number in _CODE_PAGES):
            self._fonts[group.font] = number if name == "cpg" else _CODE_PAGES[number]
        elif name in ("deleted", "revised"):
            group.change = "" if not number else "deleted" if name == "deleted" else "inserted"
        elif name == "plain":
            group.font, group.change = None, ""

    def _end_run(self) -> None:
        if not self._raw:
            return
        group, is_open = self._groups[-1], bool(self.pieces and _OPEN_WORD.fullmatch(self.pieces[-1]))
        if group.role not in (*_DROPPED, "settings"):
            text = "".join(each if isinstance(each, str) else self._decoded(each) for each in self._read)
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins the pairs
            put = partial(self._put, len(self.pieces), " " * is_open, group.fallback)
            group.runs.append((Run(text, put), group.change))
        self.pieces.append("".join(self._raw))
        self._raw, self._read = [], []

    def _decoded(self, data: bytearray) -> str:
        font = self._groups[-1].font
        page = self._fonts.get(self._default_font if font is None else font, self._code_page)
        encoding = {0: "cp1252", 10000: "mac-roman", 65001: "utf-8"}.get(page, f"cp{page}")
        try:
            return data.decode("ascii" if data.isascii() else encoding, "replace")
        except LookupError:
            raise InputError(f"{self._draft.place}: its code page {page} is unknown. Save it as .docx.") from None

    def _put(self, at: int, before: str, fallback: int, new: str) -> None:
        units = memoryview(new.encode("utf-16")[2:]).cast("h")
        written = (
            ("\\" * (chr(unit) in "\\{}") + chr(unit)) if 32 <= unit < 127 else f"\\u{unit}{'?' * fallback or ' '}"
            for unit in units
        )
        self.pieces[at] = before + "".join(written)
