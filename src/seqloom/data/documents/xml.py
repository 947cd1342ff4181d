"""Parsing XML without fetching or expanding anything, and scanning the parts of it that no standard explains."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial

from lxml import etree

from seqloom.data.records.draft import Draft, Form, Run, as_label
from seqloom.errors import InputError
from seqloom.io.limits import DEEPEST_MARKUP

Element = etree._Element  # noqa: SLF001 - lxml's own name for the type
SCHEMA_INSTANCE = "{http://www.w3.org/2001/XMLSchema-instance}"

_DECLARATION = re.compile(r"\ufeff?<\?xml\s")
_INLINE = {"content", "sub", "sup", "linkHtml", "b", "i", "u", "em", "strong", "span", "a"}


def parse(content: bytes, draft: Draft, *, is_own_encoding: bool = False) -> tuple[Element, Callable[[], bytes]]:
    """The root, and what writes it back. Comments go, since each program reads its own things into them."""
    parser = etree.XMLParser(
        encoding=None if is_own_encoding or draft.encoding == "utf-8" else _libxml_name(draft.encoding),
        resolve_entities=False,
        no_network=True,
        load_dtd=False,
        huge_tree=True,  # an attachment may be one text of many megabytes
    )
    try:
        root = etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise _invalid(error, draft.place) from error
    tree = root.getroottree()
    subset = tree.docinfo.internalDTD
    if (subset is not None and subset.entities()) or next(root.iter(etree.Entity), None) is not None:
        raise InputError(f"{draft.place}: this XML has entities of its own, which are never expanded. Write them out.")
    if tree.xpath(f"boolean({'/*' * (DEEPEST_MARKUP + 1)})"):
        raise InputError(
            f"{draft.place}: the XML is nested deeper than the limit of {DEEPEST_MARKUP} levels. Flatten it."
        )
    if comments := int(tree.xpath("count(//comment())")):
        draft.dropped["XML comment"] += comments
    instructions = tree.xpath("//processing-instruction()")
    # Browsers show a CDA document by its style sheet.
    kept = [each for each in instructions if each.target == "xml-stylesheet" and each.getparent() is None]
    if len(instructions) > len(kept):
        draft.dropped["XML processing instruction"] += len(instructions) - len(kept)
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    return root, partial(_written, root, content, [_style_sheet(each, draft) for each in kept])


def _libxml_name(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig").replace("iso8859", "iso-8859")


def _invalid(error: etree.XMLSyntaxError, place: str) -> InputError:
    """Its own message may quote the text."""
    cause = error.error_log[-1].type_name.removeprefix("ERR_").replace("_", " ").lower() if error.error_log else "empty"
    if "encoding" in cause:
        return InputError(
            f"{place}: this XML is not in the encoding that it states. Name the true one with --encoding."
        )
    return InputError(f"{place}: not valid XML at line {error.lineno} ({cause}). Mend it, or export it again.")


def _style_sheet(instruction: Element, draft: Draft) -> list[str]:
    """Only its file's name, as the rest may be a server or someone's folder."""
    name = [re.split(r"[/\\]", (instruction.get("href") or "").partition("?")[0])[-1]]
    draft.add(Form.CODE, name[0], partial(name.__setitem__, 0), "style sheet")
    return name


def _written(root: Element, original: bytes, style_sheets: list[list[str]]) -> bytes:
    info = root.getroottree().docinfo
    is_wide = original.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding, top = "UTF-16" if is_wide else info.encoding or "UTF-8", []
    try:
        codecs.lookup(encoding)
    except LookupError:
        encoding = "UTF-8"
    if _DECLARATION.match(original[:40].decode("utf-16" if is_wide else "utf-8", "ignore")) or encoding != "UTF-8":
        standalone = ' standalone="yes"' * bool(info.standalone)
        top.append(f'<?xml version="1.0" encoding="{encoding}"{standalone}?>')
    for (name,) in style_sheets:
        top.append(f'<?xml-stylesheet type="text/{"css" if name.endswith(".css") else "xsl"}" href="{name}"?>')
    return "\n".join([*top, etree.tostring(root, encoding="unicode"), ""]).encode(encoding, "xmlcharrefreplace")


def name_of(element: Element) -> str:
    return local(str(element.tag))


def local(name: str) -> str:
    return name.rpartition("}")[2]


def remove(element: Element) -> None:
    """But not the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (before := element.getprevious()) is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def own_runs(element: Element) -> Iterator[Run]:
    """The text that lies directly in it, around its children."""
    for holder, side in ((element, "text"), *((child, "tail") for child in element)):
        if (text := getattr(holder, side)) and text.strip():
            yield from (Run(text, partial(setattr, holder, side)), Run("\n"))


def runs_in(element: Element) -> Iterator[Run]:
    """All its text as a reader sees it: a block on a line of its own, and a tab between cells."""
    is_structure = name_of(element) in ("table", "thead", "tbody", "tfoot", "tr", "list")
    if element.text and not (is_structure and element.text.isspace()):
        yield Run(element.text, partial(setattr, element, "text"))
    for child in element:
        name = name_of(child)
        if name not in (*_INLINE, "td", "th", "thead", "tbody", "tr", "br"):
            yield Run("\n")
        yield from runs_in(child)
        if name in ("td", "th"):
            yield Run("\t" if child.getnext() is not None else "")
        elif name not in (*_INLINE, "thead", "tbody"):
            yield Run("\n")
        if child.tail and not (is_structure and child.tail.isspace()):
            yield Run(child.tail, partial(setattr, child, "tail"))


def scan_attribute(element: Element, key: str, draft: Draft, column: str) -> None:
    if key == f"{SCHEMA_INSTANCE}type" or local(key) in ("nil", "lang", "space"):
        return
    value, put = element.get(key, ""), partial(element.set, key)
    if key.startswith(SCHEMA_INSTANCE):  # a schema's place, which may be someone's folder
        put(" ".join(each if "://" in each else re.split(r"[/\\]", each)[-1] for each in value.split()))
    else:
        draft.text(value, put, column, as_label(name_of(element) if local(key) == "value" else local(key)))


def scan(root: Element, draft: Draft) -> None:
    """XML of no known standard: every text, with its element's name as a label, and every attribute."""
    runs, pending = list[Run](), [root]
    while pending:
        element = pending.pop()
        if any(name_of(child) not in _INLINE for child in element) and not any(own_runs(element)):
            pending += reversed(element)
        elif own := list(runs_in(element)):
            runs += [Run(f"{as_label(name_of(element))}: "), *own, Run("\n")]
    draft.passage(runs, "text")
    for element in root.iter():
        for key in element.attrib:
            scan_attribute(element, key, draft, "attribute")
