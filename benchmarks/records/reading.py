"""What identifies and what is clinical in a file, by lists and parsers that seqloom does not use."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import hl7
import pypdf
from striprtf.striprtf import rtf_to_text


class Contents(NamedTuple):
    identifying: set[str]
    clinical: list[str]
    """In order, so that a copy's can be laid beside them."""
    everything: str
    """With attachments decoded."""
    faults: int = 0
    """Records that break their standard."""


# Fields, with the components that count.
_HL7_IDENTIFYING = {
    (1, 2, 3): "PID-5 PID-6 PID-9 NK1-2 NK1-30 GT1-3 GT1-4 GT1-16 IN1-6 IN1-16 MRG-7 PV1-7 PV1-8 PV1-9 PV1-17 PV1-52 "
    "ORC-10 ORC-11 ORC-12 OBR-10 OBR-16 OBR-28 OBX-16 OBX-25 RXA-10 TXA-5 TXA-9 TXA-22 PRT-5 DG1-16 EVN-5 AIP-3 ROL-4",
    (1, 2, 3, 5): "PID-11 NK1-4 NK1-32 GT1-5 GT1-17 IN1-5 IN1-19 IN1-44 ORC-22 ORC-24 OBX-24 PRT-14",
    (1, 4, 7): "PID-13 PID-14 NK1-5 NK1-6 GT1-6 GT1-7 GT1-18 IN1-7 ORC-14 ORC-23 OBR-17 PRT-15",
    (1,): "PID-2 PID-3 PID-4 PID-7 PID-18 PID-19 PID-20 PID-21 PID-23 PID-29 PV1-5 PV1-19 PV1-44 PV1-45 PV1-50 MRG-1 "
    "NK1-16 NK1-33 GT1-2 GT1-8 GT1-12 IN1-8 IN1-18 IN1-36 IN1-49 IN2-2 IN2-6 "
    "ORC-2 ORC-3 OBR-2 OBR-3 OBR-7 MSH-7 TXA-12",
}
_HL7_CLINICAL = (
    "OBX-3 OBX-6 OBX-7 OBX-8 OBR-4 OBR-31 DG1-3 DG1-4 AL1-3 AL1-5 PR1-3 PR1-4 RXA-5 RXA-6 RXA-7 RXE-2 RXE-3 RXE-5 "
    "RXO-1 RXR-1 RXR-2 RXC-2 SPM-4 FT1-7 FT1-19 FT1-25 PV2-3 AIS-3 AIG-3 PID-8 PID-10"
)
_CDA_PARTS = ("given", "family", "streetAddressLine", "city", "county", "postalCode")
_FHIR_PARTS = ("family", "given", "line", "city", "district", "postalCode", "birthDate", "serialNumber")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def read(path: Path) -> Contents:
    readers = {".hl7": _hl7, ".xml": _cda, ".json": _fhir, ".ndjson": _fhir, ".docx": _docx, ".rtf": _rtf, ".pdf": _pdf}
    if path.suffix in readers:
        return readers[path.suffix](path)
    return Contents(set(), [], path.read_text("utf-8"))


def _hl7(path: Path) -> Contents:
    text = re.sub("[\r\n]+", "\r", path.read_text("utf-8-sig"))
    places = {place: own for own, places in _HL7_IDENTIFYING.items() for place in places.split()}
    identifying, clinical = set(), []
    for segment in (each for message in hl7.split_file(text) for each in hl7.parse(message)):
        for number in range(1, len(segment)):
            place, field = f"{segment[0]}-{number}", str(segment[number])
            for components in (each.split("^") for each in field.split("~")):
                own = (components[at - 1] for at in places.get(place, ()) if at <= len(components))
                identifying.update(each.split("&")[0].strip() for each in own)
            is_a_result = place == "OBX-5" and str(segment[2]) in ("NM", "SN", "CE", "CWE", "ST")
            clinical += [field] * (place in _HL7_CLINICAL.split() or is_a_result)
    return Contents(identifying, clinical, text)


def _cda(path: Path) -> Contents:
    identifying, clinical, texts = set(), [], [path.read_text("utf-8")]
    elements = list(ElementTree.parse(path).iter())
    # The samples use one OID both alone, as an id, and as the scheme of other ids.
    schemes = {each.get("root") for each in elements if each.keys() != ["root"]}
    for element in elements:
        name = element.tag.rpartition("}")[2]
        if name in _CDA_PARTS:
            identifying.add((element.text or "").strip())
        elif name in ("id", "setId"):
            identifying.add(element.get("extension") or element.get("root", "") * ("nullFlavor" not in element.attrib))
        elif name == "telecom":
            identifying.add(re.sub(r"^(tel|fax|mailto):\s*", "", element.get("value", "")))
        elif re.fullmatch(r"\d{8}.*", element.get("value", "")) and "unit" not in element.attrib:
            identifying.add(element.get("value")[:8])
        clinical += (element.get(key) for key in ("code", "displayName", "codeSystem", "unit") if key in element.attrib)
        clinical += [element.get("value", "")] * ("unit" in element.attrib)
        if element.get("representation") == "B64":
            texts.append(_decoded(element.text or ""))
    return Contents(identifying - schemes, clinical, "\n".join(texts))


def _fhir(path: Path) -> Contents:
    text = path.read_text("utf-8", "replace")
    resources = list(map(json.loads, text.splitlines() if path.suffix == ".ndjson" else [text]))
    identifying, clinical, texts, faults = set(), [], [], 0
    for resource in resources:
        name = resource["resourceType"]
        try:
            getattr(import_module(f"fhir.resources.R4B.{name.lower()}"), name).model_validate(resource)
        except ValueError:
            faults += 1
        for keys, holder, value in _leaves(resource, ()):
            key = keys[-1]
            texts.append(_decoded(value) if key == "data" else str(value))
            is_named = key == "text" and keys[-2:-1] in (("name",), ("address",))
            is_numbered = key == "value" and keys[-2:-1] in (("identifier",), ("telecom",))
            if key in _FHIR_PARTS or is_named or is_numbered or (key == "id" and "resourceType" in holder):
                identifying.add(value)
            elif isinstance(value, str) and (day := _DAY.match(value)) and day[0][5:] != "01-01" and key != "version":
                identifying.add(day[0])
            elif key == "name" and holder.get("resourceType") in ("Organization", "Location"):
                identifying.add(value)
            elif (
                "coding" in keys[-2:] or (key == "text" and "coding" in holder) or "unit" in holder
            ) and "address" not in keys:
                clinical += [str(value)] * (key != "comparator")
    return Contents(identifying, clinical, "\n".join(texts), faults)


def _leaves(holder: dict[str, Any], keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], dict[str, Any], Any]]:
    for key, value in holder.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from _leaves(item, (*keys, key))
            elif item is not None:
                yield (*keys, key), holder, item


def _decoded(content: str) -> str:
    with suppress(ValueError):
        return b64decode(content + "==").decode("utf-8", "replace")
    return content


def _docx(path: Path) -> Contents:
    with ZipFile(path) as archive:
        parts = [archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels"))]
    elements = [element for part in parts for element in ElementTree.fromstring(part).iter()]
    people = {value for each in elements for key, value in each.items() if key.endswith(("}author", "}userId"))}
    people |= {each.text or "" for each in elements if each.tag.endswith(("}creator", "}lastModifiedBy"))}
    try:
        docx.Document(str(path))
    except (KeyError, ValueError, AttributeError):  # python-docx does not read the strict format
        return Contents(people, [], b"\n".join(parts).decode(), faults=1)
    return Contents(people, [], b"\n".join(parts).decode())


def _rtf(path: Path) -> Contents:
    source = path.read_text("latin-1")
    people = set(re.findall(r"\{\\(?:author|operator) ([^}]*)", source))
    return Contents(people, [], source + rtf_to_text(source, errors="replace"))


def _pdf(path: Path) -> Contents:
    reader = pypdf.PdfReader(path)
    author = reader.metadata and reader.metadata.author
    return Contents({author or ""}, [], "\n".join(page.extract_text() for page in reader.pages))
