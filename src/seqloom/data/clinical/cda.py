"""CDA, by the data type that each element's name or xsi:type gives it."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import partial

from seqloom.data.documents import xml
from seqloom.data.documents.xml import SCHEMA_INSTANCE, Element, local, name_of
from seqloom.data.records.draft import Draft, Form, Put
from seqloom.data.records.known import YEARS, is_title, kind_of_number
from seqloom.errors import InputError

_NOT_READ = {
    "http://hl7.org/fhir": "FHIR in XML. Export it as JSON",
    "urn:hl7-org:v2xml": "HL7 v2 in XML. Export it with the usual delimiters",
    "schemas.microsoft.com/office": "an Office file in XML. Save it as .docx or .xlsx",
    "urn:schemas-microsoft-com:office": "an Office file in XML. Save it as .docx or .xlsx",
    "urn:oasis:names:tc:opendocument": "an OpenDocument file. Save it as .docx or .xlsx",
}
_OF_THE_STANDARD = re.compile(
    r"\w*Code|code|codeSystem\w*|valueSet\w*|nullFlavor|\w+Ind|use|qualifier|operator|unit|inclusive|institutionSpecified"
    r"|alignment|mediaType|representation|language|partType|currency|version|listType|revised|border|width|v?align|char\w*"
    r"|(?:col|row)?span|cell\w+|frame|rules|scope|rel|rev|displayable|inverted|type|isNotOrdered"
)
_POINTERS = ("ID", "IDREF", "referencedObject", "headers", "name")
_NUMBER = re.compile(r"true|false|[+-]?\d*\.?\d+(?:[eE][+-]?\d+)?")
_STAMP = re.compile(r"(?:1[89]|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d[\d.+-]*")
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_SCHEME = re.compile(r"(?i)(?:tel|fax|sms|x-text-tel|mailto):|")
_PLACES = {"state": "STATE", "country": "COUNTRY", "city": "GPE", "county": "GPE", "precinct": "GPE"}
_PEOPLE = re.compile(r"(?i).*person|patient|subject|informationRecipient")
_TERMS = ("manufacturerModelName", "softwareName", "lotNumberText")


def parse_xml(content: bytes, draft: Draft) -> Callable[[], bytes]:
    """As CDA if it is that, or a part of it, and otherwise as text."""
    root, written = xml.parse(content, draft)
    if advice := next((advice for space, advice in _NOT_READ.items() if space in str(root.tag)), None):
        raise InputError(f"{draft.place}: this is {advice}.")
    is_cda = root.xpath(
        "boolean(//*[namespace-uri()='urn:hl7-org:v3' or local-name()='templateId' or local-name()='ClinicalDocument'])"
    )
    if is_cda:
        draft.patient = _patient(root) or draft.patient
        _Document(draft).scan(root, "")
    else:
        xml.scan(root, draft)
    return written


def _patient(root: Element) -> str | None:
    ids = [each for each in root.iterfind(".//{*}patientRole/{*}id") if kind_of_number(each.get("root", "")) == "ID"]
    return next((each.get("extension") or each.get("root") for each in ids if "nullFlavor" not in each.attrib), None)


class _Document:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def scan(self, element: Element, parent: str, *, in_time: bool = False) -> None:
        name, type = name_of(element), element.get(f"{SCHEMA_INSTANCE}type", "").rpartition(":")[2]
        column, draft = f"{parent}/{name}".lstrip("/"), self._draft
        in_time = (in_time or "time" in name.lower() or "TS" in type) and "unit" not in element.attrib
        done = self._typed_attributes(element, name, type, column, in_time=in_time)
        self._other_attributes(element, column, done)
        children = list(element)
        if name == "signatureText" or element.get("representation") == "B64":
            self._attachment(element, name)
        elif name in ("addr", "address") or type == "AD":
            children = self._address(element, column)
        elif kind := _kind_of_name(element, name, type, parent):
            children = self._name(element, kind, column)
        elif name in _TERMS or (name == "name" and parent.startswith("manufacture")):
            draft.passage(list(xml.own_runs(element))[:-1], column, Form.TERM)
        elif name == "text" and not any(name_of(each) in ("reference", "thumbnail") for each in children):
            draft.passage(list(xml.runs_in(element)), "narrative")
            for inner in element.iterdescendants():
                self._other_attributes(inner, "narrative", set())
            return
        else:
            draft.passage(list(xml.own_runs(element))[:-1], column)
        for child in children:
            self.scan(child, name, in_time=in_time)

    def _typed_attributes(self, element: Element, name: str, type: str, column: str, *, in_time: bool) -> set[str]:
        """Returns those that it has dealt with."""
        draft, value = self._draft, element.get("value", "").strip()
        draft.known.add_code(element.get("code", "") * ("codeSystem" in element.attrib))
        if name in ("templateId", "typeId"):
            return {"root", "extension"}
        if "root" in element.attrib or name in ("id", "setId") or type == "II":
            return self._identifier(element, column)
        put = partial(_put_attribute, element, "value")
        if name == "reference" and value.startswith("#"):
            draft.add(Form.CODE, value[1:], lambda new: put(f"#{new}"), column)
        elif name in ("telecom", "reference") or type.startswith("TEL"):
            scheme = _SCHEME.match(value)[0]  # type: ignore[index]
            kind = "EMAIL" if "@" in value else "PHONE" if scheme or not re.search("[a-z]{3}", value) else "URL"
            draft.identifier(kind, value[len(scheme) :], lambda new: put(new and scheme + new), column, Form.STRICT)
        elif in_time or (_STAMP.fullmatch(value) and not type and "unit" not in element.attrib):
            if name == "birthTime":
                draft.known.add_birth(value)
            draft.add(Form.TIME, value, put, column, "DATE")
        elif YEARS.fullmatch(element.get("unit", "")):
            draft.add(Form.AGE, value, put, column, "OLD_AGE")
        elif not _NUMBER.fullmatch(value):
            return set()
        return {"value"}

    def _identifier(self, element: Element, column: str) -> set[str]:
        """With an extension, a root names only the scheme. Alone, it is the identifier."""
        draft, root = self._draft, element.get("root", "")
        role = element.getparent()
        is_a_device = role is not None and any(name_of(each) == "playingDevice" for each in role)
        kind = "DEVICE" if is_a_device else kind_of_number(f"{root} {column}")
        if extension := element.get("extension"):
            draft.identifier(kind, extension, partial(element.set, "extension"), column, Form.ID)
        if _UUID.fullmatch(root) or not (extension or "nullFlavor" in element.attrib):
            draft.add(Form.ID, root, partial(element.set, "root"), column, kind)
        authority = "assigningAuthorityName"
        draft.add(Form.WHOLE, element.get(authority, ""), partial(element.set, authority), column, "ORG")
        return {"root", "extension", authority}

    def _other_attributes(self, element: Element, column: str, done: set[str]) -> None:
        draft = self._draft
        for key, value in element.items():
            name, put = local(key), partial(element.set, key)
            if key in done or _OF_THE_STANDARD.fullmatch(name):
                continue
            if name == "displayName":
                draft.add(Form.TERM if "code" in element.attrib else Form.TEXT, value, put, column)
            elif name in _POINTERS or (name == "href" and value.startswith("#")):
                draft.add(Form.CODE, value, put, column)
            elif name in ("href", "integrityCheck", "integrityCheckAlgorithm"):
                draft.dropped["link"] += name == "href"
                del element.attrib[key]
            else:
                xml.scan_attribute(element, key, draft, column)

    def _address(self, element: Element, column: str) -> list[Element]:
        """Returns the children that are no part of it, as `_name` does."""
        for part in [element, *(each for each in element if not len(each) and "value" not in each.attrib)]:
            kind = _PLACES.get(name_of(part), "ADDRESS")
            form = Form.STRICT if name_of(part) in ("postalCode", "censusTract") else Form.WHOLE
            for text, put in _texts(part):
                self._draft.identifier(kind, text, put, column, form)
        return [each for each in element if len(each) or "value" in each.attrib]

    def _name(self, element: Element, kind: str, column: str) -> list[Element]:
        given, family = ([each.text or "" for each in element if name_of(each) == part] for part in ("given", "family"))
        self._draft.known.add_name(given, family)
        for part in [element, *(each for each in element if name_of(each) != "validTime")]:
            for text, put in _texts(part):
                if name_of(part) not in ("prefix", "suffix", "delimiter"):
                    self._draft.identifier(kind, text, put, column)
                elif not is_title(text) and any(map(str.isalnum, text)):
                    self._draft.add(Form.WHOLE, text, put, column, kind)
        return [each for each in element if name_of(each) == "validTime"]

    def _attachment(self, element: Element, name: str) -> None:
        encoded, stated = "".join(text for text, _ in _texts(element)), element.get("mediaType", "text/plain")

        def put(content: bytes, media_type: str) -> None:
            element.text = b64encode(content).decode() or None
            for child in element:
                child.tail = None
            element.attrib.update({"mediaType": media_type} if media_type != stated else {})
            element.attrib.update({} if content or len(element) else {"nullFlavor": "MSK"})

        if name == "signatureText" or "compression" in element.attrib:
            self._draft.dropped["signature" if name == "signatureText" else "compressed attachment"] += 1
            put(b"", stated)
        elif encoded:
            self._draft.attachment(encoded, stated, put)


def _kind_of_name(element: Element, name: str, type: str, parent: str) -> str:
    if type == "PN" or any(name_of(each) in ("given", "family") for each in element):
        return "PERSON"
    if name != "name" or parent.startswith("manufacture"):
        return "ORG" * (type == "ON")
    roles = [each.get("classCode") for each in element.iterancestors() if name_of(each) == "participantRole"]
    if parent in ("location", "place") or "SDLOC" in roles:
        return "FACILITY"
    return "PERSON" if _PEOPLE.fullmatch(parent) else "ORG" * parent.lower().endswith("organization")


def _texts(element: Element) -> list[tuple[str, Put]]:
    def put_in(put: Put, new: str) -> None:
        put(new or None)  # type: ignore[arg-type]
        if not new and not len(element):
            element.set("nullFlavor", "MSK")

    return [(run.text, partial(put_in, run.put)) for run in xml.own_runs(element) if run.put]


def _put_attribute(element: Element, key: str, new: str) -> None:
    """MSK is CDA's way to say that a value is withheld."""
    if new:
        element.set(key, new)
    else:
        del element.attrib[key]
        element.set("nullFlavor", "MSK")
