"""Where text lies in the XML of a Word document."""

import re
from collections.abc import Iterator
from functools import partial

from seqloom.data.documents import xml
from seqloom.data.documents.fields import Fields
from seqloom.data.documents.xml import Element, local, name_of
from seqloom.data.records.draft import Draft, Form, Run

_KEEPS_SPACES = "{http://www.w3.org/XML/1998/namespace}space"
_OFFICE = re.compile(
    r"\{(?:http://(?:schemas\.(?:openxmlformats\.org|microsoft\.com)|purl\.oclc\.org)|urn:schemas-microsoft)"
)
_GAPS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CHANGES = {"del": "deleted", "moveFrom": "deleted", "ins": "inserted", "moveTo": "inserted"}
_CODES = ("instrText", "delInstrText")
_MEASURES = re.compile(r"posOffset|align|pct\w+")
# Copies of text from elsewhere, and what says who made the file and where.
_HIDDEN = set(
    "docVars mailMerge attachedTemplate dataBinding fldData binData presenceInfo smartTagPr customXmlPr permStart "  # noqa: SIM905
    "permEnd signatureline ink docId".split()
)
_HIDDEN_ATTRIBUTES = {"date", "dateUtc", "fullDate", "gfxdata", "initials", "href", "src", "althref", "equationxml"}
_TEXT_ATTRIBUTES = {"descr", "title", "alt", "tooltip", "string", "displayText", "lastValue"}
_TEXT_VALUES = set(
    "alias tag tblCaption tblDescription default listEntry listItem statusText helpText lvlText description docPr "  # noqa: SIM905
    "cNvPr name".split()
)
_STYLE_NAMES = {"style", "pStyle", "rStyle", "tblStyle", "basedOn", "next", "link", "aliases", "name"}


class WordText:
    def __init__(self, draft: Draft) -> None:
        self._draft, self._fields = draft, Fields(draft)

    def scan(self, root: Element, column: str) -> None:
        for element in [each for each in root.iter() if name_of(each) in _HIDDEN]:
            xml.remove(element)
        self._story(root, column)
        for element in root.iter():
            for key in element.attrib:
                self._attribute(element, key)

    def _story(self, root: Element, column: str) -> None:
        self._codes: list[Element] = []
        runs = list(self._runs(root, "", boxes := list[Element]()))
        self._end_code()
        self._draft.revised(runs, column)
        for box in boxes:
            self._story(box, "text box")

    def _runs(self, element: Element, change: str, boxes: list[Element]) -> Iterator[tuple[Run, str]]:
        for child in element:
            name = name_of(child)
            if name in ("txbxContent", "rt"):  # each would part the words around it; rt is a reading above a character
                boxes.append(child)
                continue
            if name == "fldChar":
                self._end_code()
            if name in _CODES:
                self._codes.append(child)
            elif child.text and (name in ("t", "delText") or child.text.strip()) and not _MEASURES.fullmatch(name):
                yield Run(child.text, partial(_put_text, child)), change
            elif name in _GAPS and name_of(element) == "r":
                yield Run(_GAPS[name]), change
            yield from self._runs(child, _CHANGES.get(name, change), boxes)
            if child.tail and child.tail.strip():
                yield Run(child.tail, partial(setattr, child, "tail")), change
            if name == "tc":
                yield Run("\n" if child.getnext() is None else "\t"), ""
            elif name == "p" and not (name_of(element) == "tc" and child.getnext() is None):
                yield Run("\n"), ""

    def _end_code(self) -> None:
        """A field's code may be split over runs, as its text may."""
        codes, self._codes = self._codes, []

        def put(new: str) -> None:
            for at, element in enumerate(codes):
                _put_text(element, "" if at else new)

        if codes:
            self._fields.scan("".join(each.text or "" for each in codes), put)

    def _attribute(self, element: Element, key: str) -> None:
        draft, holder, name = self._draft, name_of(element), local(key)
        value, put, parent = element.get(key, ""), partial(element.set, key), element.getparent()
        within = "" if parent is None else name_of(parent)
        if name in _HIDDEN_ATTRIBUTES:
            del element.attrib[key]
        elif name == "author":
            draft.identifier("PERSON", value, put, "author")
        elif name == "instr":
            self._fields.scan(value, put)
        elif (name, holder) == ("anchor", "hyperlink") or (name == "name" and holder.endswith("Start")):
            put(self._fields.bookmark(value))
        elif within == "ffData" and holder == "name":
            put(value and self._fields.bookmark(value))
        elif name in ("val", "styleId") and holder in _STYLE_NAMES and within != "docPartPr":
            draft.add(Form.CODE, value, put, "style")
        elif name in _TEXT_ATTRIBUTES or (name in ("val", "value", "name") and holder in _TEXT_VALUES):
            draft.text(value, put, "attribute")
        elif not _OFFICE.match(key if key[0] == "{" else str(element.tag)):
            xml.scan_attribute(element, key, draft, "attribute")


def _put_text(element: Element, new: str) -> None:
    element.text = new
    if new != new.strip():
        element.set(_KEEPS_SPACES, "preserve")
