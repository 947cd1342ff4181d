"""HTML, and the XHTML of a FHIR narrative.

The page is written again from what the parser understood, so nothing reaches the output without having been read.
"""

import codecs
import re
from collections.abc import Callable
from functools import partial
from html import escape
from html.parser import HTMLParser

from seqloom.data.records.draft import Draft, Form, Run, as_label, without_brackets
from seqloom.errors import InputError

_INLINE = set(
    "a abbr b bdi bdo big cite code del em font i ins kbd label mark nobr q s small span strike strong sub sup time tt "  # noqa: SIM905
    "u var wbr".split()
)
_DROPPED = {"script": "script", "svg": "image", "canvas": "image"} | dict.fromkeys(
    ("object", "applet", "iframe", "audio", "video"), "embedded object"
)
_DROPPED_ALONE = {"img": "image", "v:imagedata": "image", "embed": "embedded object", "frame": "embedded object"}
_DROPPED_ALONE |= dict.fromkeys(("link", "base", "source", "track"), "link")
_LAYOUT = re.compile(
    r"xmlns(:.*)?|(xml:)?lang|dir|(v|text-)?align|(col|row)?span|width|height|border.*|cell(padding|spacing)|(bg)?color"
    r"|size|scope|type|charset|http-equiv|start|clear|nowrap|rules|frame|rel|target|method|role|face"
)
_LINKS = {
    "href",
    "src",
    "srcset",
    "action",
    "formaction",
    "cite",
    "background",
    "poster",
    "longdesc",
    "ping",
    "xlink:href",
}
_PLAIN_META = {"content-type", "viewport", "x-ua-compatible", "content-language", "content-style-type", "robots"}
_CHARSET = re.compile(rb"""(?i)<(?:meta[^>]{0,200}?charset|\?xml[^>]{0,50}?encoding)\s*=\s*["']?([\w-]+)""")
# Browsers read each of these as its larger successor.
_AS_BROWSERS_DO = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
_NOT_STYLE = re.compile(r"(?is)/\*.*?(?:\*/|$)|@import[^;]*;?|url\([^)]*\)?|<!--|-->")
_STYLE_TEXT = re.compile(r"""(?i)(content\s*:\s*["'])([^"']*)""")


def parse_html(content: bytes, draft: Draft) -> Callable[[], bytes]:
    encoding = _encoding_of(content, draft)
    try:
        written = scan_html(content.decode(encoding), draft, "page")
    except UnicodeError:
        raise InputError(f"{draft.place}: this is not {encoding} text. Name its encoding with --encoding.") from None
    return lambda: written().encode(
        "ascii" if content.isascii() and b"\0" not in content else encoding, "xmlcharrefreplace"
    )


def _encoding_of(content: bytes, draft: Draft) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF8)):
        return "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-16"
    if draft.encoding != "utf-8" or not (stated := _CHARSET.search(content)):
        return draft.encoding
    try:
        name = codecs.lookup(stated[1].decode()).name
    except LookupError:
        raise InputError(f"{draft.place}: the page states an unknown encoding. Name it with --encoding.") from None
    return _AS_BROWSERS_DO.get(name, "utf-8" if name.startswith("utf") else name)


def scan_html(source: str, draft: Draft, column: str) -> Callable[[], str]:
    page = _Page(draft, column)
    page.feed(source)
    page.close()
    draft.revised(page.runs, column)
    return lambda: "".join(page.pieces)


class _Page(HTMLParser):
    def __init__(self, draft: Draft, column: str) -> None:
        super().__init__(convert_charrefs=True)
        self._draft, self._column = draft, column
        self.pieces: list[str] = []
        self.runs: list[tuple[Run, str]] = []
        self._skipping: list[str] = []
        self._last_tag, self._change = "", ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]], ending: str = ">") -> None:
        if self._skipping or tag in _DROPPED or tag in _DROPPED_ALONE:
            if not self._skipping:
                self._draft.dropped[(_DROPPED | _DROPPED_ALONE)[tag]] += 1
            self._skipping += [tag] * (ending == ">" and tag in (self._skipping[:1] or _DROPPED))
            return
        self._last_tag, self._change = tag, {"del": "deleted", "ins": "inserted"}.get(tag, self._change)
        self._gap(tag, "\t" if tag in ("td", "th") else "\n")
        if not re.fullmatch(r"[\w:.-]+", tag):  # <ada@example.org> in a letter, which browsers hide
            self._draft.dropped["broken tag"] += 1
            return
        self.pieces.append(f"<{tag}")
        for name, value in attrs:
            self._attribute(tag, name, value, dict(attrs))
        self.pieces.append(ending)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, "/>")

    def handle_endtag(self, tag: str) -> None:
        if self._skipping:
            del self._skipping[len(self._skipping) - (tag == self._skipping[-1]) :]
        elif tag not in _DROPPED_ALONE and re.fullmatch(r"[\w:.-]+", tag):
            self._last_tag, self._change = f"/{tag}", "" if tag in ("del", "ins") else self._change
            self._gap(tag, "" if tag in ("td", "th") else "\n")
            self.pieces.append(f"</{tag}>")

    def handle_data(self, data: str) -> None:
        if self._skipping:
            return
        if self._last_tag == "style":
            self._style(data, lambda text: text.replace("<", ""))
            return
        put = self._place(data, partial(escape, quote=False))
        if not data.isspace() or self._last_tag.lstrip("/") in _INLINE:
            self.runs.append((Run(data, put), self._change))

    def handle_comment(self, data: str) -> None:
        self._draft.dropped["HTML comment"] += not self._skipping

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def handle_decl(self, decl: str) -> None:
        public = re.match(
            r'(?i)doctype\s+html(?:\s+public\s+"-//W3C//[^"]*"(?:\s+"https?://www\.w3\.org/[^"]*")?)?', decl
        )
        self.pieces.append(f"<!{public[0]}>" if public else "")

    def handle_pi(self, data: str) -> None:
        self.pieces.append(f"<?{data}>" if re.fullmatch(r"""xml(?:\s+\w+=["'][\w.-]+["'])+\s*\?""", data) else "")

    def _gap(self, tag: str, gap: str) -> None:
        if gap and tag not in _INLINE and self.runs and (self.runs[-1][0].put or self.runs[-1][0].text != "\n"):
            self.runs.append((Run(gap), ""))

    def _place(self, text: str, write: Callable[[str], str]) -> Callable[[str], None]:
        """Adds a piece, and returns what replaces it."""
        at = len(self.pieces)
        self.pieces.append(write(text))
        return lambda new: self.pieces.__setitem__(at, write(new))

    def _style(self, source: str, write: Callable[[str], str]) -> None:
        for at, part in enumerate(_STYLE_TEXT.split(_NOT_STYLE.sub("", source))):
            self._draft.add(Form.TEXT if at % 3 == 2 else Form.CODE, part, self._place(part, write), "style")

    def _attribute(self, tag: str, name: str, value: str | None, others: dict[str, str | None]) -> None:
        draft, meta = self._draft, (others.get("name") or others.get("http-equiv") or "").lower() * (tag == "meta")
        if name.startswith("on") or not re.fullmatch(r"[\w:.-]+", name) or (name, meta) == ("content", "refresh"):
            draft.dropped["script"] += 1
            return
        if value is None:
            self.pieces.append(f" {name}")
            return
        self.pieces.append(f' {name}="')
        if name in _LINKS and not value.startswith("#"):
            draft.dropped["link"] += 1
            self.pieces.append("#")
        elif name == "style":
            self._style(value, escape)
        elif name in _LINKS or name in ("id", "for", "headers") or (name, tag) == ("name", "a"):
            self.pieces.append("#" * (name in _LINKS))
            self._anchor(value.removeprefix("#") if name in _LINKS else value)
        elif _LAYOUT.fullmatch(name) or (meta and (name == "name" or meta in _PLAIN_META)):
            self._place(value, escape)
        elif name == "class":
            draft.add(Form.CODE, value, self._place(value, escape), "attribute")
        elif name == "content" and re.search("author|creator|changedby", meta):
            draft.identifier("PERSON", value, self._place(value, escape), "document information")
        else:
            label = meta or (
                others.get("name") or ""
                if name == "value"
                else name.removeprefix("data-") * (":" in name or "-" in name)
            )
            draft.text(value, self._place(value, escape), "attribute", as_label(label))
        self.pieces.append('"')

    def _anchor(self, value: str) -> None:
        """A link and its target are the same text, and so get the same edits."""
        put = self._place(value, escape)
        self._draft.text(
            value, lambda new: put(without_brackets(new).replace(" ", "_") if " " not in value else new), "attribute"
        )
