"""FHIR R4, by data type."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from seqloom.data.clinical import fhir_json
from seqloom.data.clinical.fhir_references import REFERENCE, is_standard, scan_query, scan_reference, target_of
from seqloom.data.clinical.fhir_types import type_of
from seqloom.data.clinical.parties import PARTIES, Parties
from seqloom.data.documents.html import scan_html
from seqloom.data.records.draft import Draft, Form, Put, as_label
from seqloom.data.records.known import YEARS, is_title, kind_of_number
from seqloom.errors import InputError

Node = dict[str, Any]

_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
_TYPES_THAT_IDENTIFY = {"HumanName": "PERSON", "Address": "ADDRESS", "ContactPoint": "PHONE", "Identifier": "ID"}
_ELEMENTS_THAT_IDENTIFY = {
    "PERSON": "HumanName.text HumanName.family HumanName.given Annotation.authorString FamilyMemberHistory.name "
    "ContactDetail.name Contributor.name AuditEvent.agent.name",
    "ADDRESS": "Address.text Address.line Address.postalCode",
    "GPE": "Address.city Address.district",
    "STATE": "Address.state",
    "COUNTRY": "Address.country",
    "ORG": "Organization.name Organization.alias InsurancePlan.name InsurancePlan.alias Endpoint.name "
    "Coverage.class.name MessageHeader.source.name MessageHeader.destination.name",
    "FACILITY": "Location.name Location.alias",
    "IP": "AuditEvent.agent.network.address",
}
_KIND_OF = {path: kind for kind, paths in _ELEMENTS_THAT_IDENTIFY.items() for path in paths.split()}
_NUMBERS = re.compile(
    r"Device\.(?:serialNumber|lotNumber|distinctIdentifier|udiCarrier\.carrierHRF|udiCarrier\.deviceIdentifier)"
    r"|Coverage\.(?:subscriberId|class\.value)|.*\.(?:preAuthRef|altId|identityCertificate|header)"
)
_TERMS = re.compile(
    r"(?:Coding\.display|\w+\.unit|SampledData\.data|Device\.(?:deviceName\.name|manufacturer|modelNumber|version\.value)"
    r"|.*\.(?:lotNumber|version|linkId|\w+Allele|observedSeq|referenceRange\.text|status|relation))"
)
_SCHEMES = re.compile(
    r".*\.(?:system|profile|implicitRules|eventUri|issuer|jurisdiction)|Extension\.url|Reference\.type"
)
_WHOSE_NAME = {
    "PERSON": r"subject|patient|perform|author|individual|actor|request|recorder|asserter|ractitioner|who|beneficiary"
    r"|subscriber|party|enterer|collector|sender|recipient|member|nterpreter|policyHolder|prescriber",
    "ORG": r"rganization|rovider|custodian|insurer|payor|assigner|owner|partOf",
    "FACILITY": r"ocation|facility|origin|destination",
}
_POSITION = re.compile(r"(?i)geolocation|latitude|longitude")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-][\d:]+)?)?")
_CODE = re.compile(r"[a-z0-9<>=/+.-]+|\S{1,5}")


def parse_fhir(text: str, draft: Draft, parties: Parties | None = None) -> Callable[[], str]:
    tree = fhir_json.load(text, draft.place)
    if not isinstance(tree, dict | list):
        raise InputError(f"{draft.place}: this is no FHIR resource. Write each as a JSON object.")
    walk = _Walk(draft, tree, parties)
    walk.value({"": tree}, "", "Resource", "", "")
    return lambda: fhir_json.dump(fhir_json.prune(tree) if walk.has_dropped else tree, text)


def resources_in(tree: Any) -> Iterator[tuple[Any, Node]]:
    """Those at the top or in bundles, each with its full URL."""
    for each in _listed(tree):
        if isinstance(each, dict) and isinstance(each.get("resourceType"), str):
            yield None, each
            for entry in _objects(each.get("entry")) if each["resourceType"] == "Bundle" else ():
                yield from ((url or entry.get("fullUrl"), inner) for url, inner in resources_in(entry.get("resource")))


def names_of(resource: Node) -> list[str]:
    """What a reference may call it by."""
    names = [resource.get("id"), *(each.get("value") for each in _objects(resource.get("identifier")))]
    return [name for name in names if isinstance(name, str)]


def know(resource: Node, draft: Draft) -> None:
    """Tells the draft what a resource's fields say, and changes nothing that matters."""
    _Walk(draft, resource, None).value({"": resource}, "", "Resource", "", "")


class _Walk:
    def __init__(self, draft: Draft, tree: Any, parties: Parties | None) -> None:
        self._draft, self._parties, self.has_dropped = draft, parties, False
        self._here = {name: each for url, each in resources_in(tree) for name in (*names_of(each), str(url))}
        patients = {str(each.get("id")) for each in self._here.values() if each["resourceType"] == "Patient"}
        if len(patients) == 1 and patients != {"None"}:
            draft.patient = patients.pop()
        self._resource = self._label = ""

    def value(self, holder: Node, key: str, type: str, path: str, within: str) -> None:
        """`path` is the element's in the standard. `within` is the kind of the identifying type that it lies in."""
        value = holder[key]
        for at, item in enumerate(value) if isinstance(value, list) else [(None, value)]:
            if isinstance(item, list):
                self.value({key: item}, key, "", path, within)
            elif isinstance(item, dict):
                self._object(item, type or type_of("", key, item), key, within)
            elif item is not None and not isinstance(item, bool):
                self._primitive(holder, key, item, type, path, within, partial(_put, holder, key, at))

    def _object(self, node: Node, type: str, key: str, within: str) -> None:
        before = self._resource, self._draft.patient, self._label
        if type == "Resource":
            type = self._enter(node)
        elif type == "Extension":
            self._label = as_label(str(node.get("url")).rpartition("/")[2])
        if _is_a_position(node, type, within):
            self._drop(node, list(node), "position or code of a place")
        within = _TYPES_THAT_IDENTIFY.get(type, within if type in ("Extension", "Element") else "")
        done = self._as_a_whole(node, type, key)
        for name, value in list(node.items()):
            if name not in done and name in node:
                self.value(node, name, type_of(type, name, value), f"{type}.{name}", within)
        self._resource, self._draft.patient, self._label = before

    def _enter(self, resource: Node) -> str:
        type, draft = str(resource.get("resourceType")), self._draft
        self._resource, self._label = type if re.fullmatch("[A-Za-z]+", type) else "Resource", ""
        if type == "Patient":
            draft.patient = next(iter(names_of(resource)), draft.patient)
            draft.known.add_birth(str(resource.get("birthDate")))
        for reference in (
            each for key in ("subject", "patient", "beneficiary", "for") for each in _objects(resource.get(key))
        ):
            target, name = self._resolve(reference)
            draft.patient = name if target == "Patient" and name else draft.patient
        return type

    def _resolve(self, reference: Node) -> tuple[str, str]:
        """The type and id of its target, whose fields become known."""
        given = str(reference.get("reference", ""))
        type, name = (
            target_of(given) if given else ("", "".join(names_of({"identifier": reference.get("identifier")})[:1]))
        )
        type = type or str(reference.get("type", ""))
        if (here := self._here.get(name)) and type in ("", here["resourceType"]):
            return here["resourceType"], next(iter(names_of(here)), name)
        if self._parties and (party := self._parties.find(type, name)):
            self._draft.known.update(party.known)
            return party.type, party.id
        return type, name

    def _as_a_whole(self, node: Node, type: str, key: str) -> tuple[str, ...]:
        """Deals with the elements whose meaning depends on their neighbours, and returns their names."""
        draft, column = self._draft, f"{self._resource}.{key}".rstrip(".")
        text = {name: value for name, value in node.items() if isinstance(value, str)}
        put = {name: partial(_put, node, name, None) for name in ("value", "display", "code")}
        if type == "HumanName":
            draft.known.add_name(*(map(str, _listed(node.get(part))) for part in ("given", "family")))
        elif type == "Identifier" and "value" in text:
            codes = [
                str(each.get("code")) for own in _objects(node.get("type")) for each in _objects(own.get("coding"))
            ]
            kind = kind_of_number(" ".join([*codes, text.get("system", ""), self._resource]))
            draft.identifier(kind, text["value"], put["value"], column, Form.ID)
            return ("value",)
        elif type == "ContactPoint" and "value" in text:
            kind = "EMAIL" if "@" in text["value"] else "URL" if text.get("system") == "url" else "PHONE"
            draft.identifier(kind, text["value"], put["value"], column)
            return ("value",)
        elif type == "Reference":
            target = self._resolve(node)[0]
            by_role = next((kind for kind, cue in _WHOSE_NAME.items() if re.search(cue, key)), "")
            if "display" in text and (kind := PARTIES.get(target, "" if target else by_role)):
                for word in text["display"].split() if kind == "PERSON" else ():
                    draft.known.add(word * any(map(str.isdigit, word)), kind)
                draft.identifier(kind, text["display"], put["display"], column)
                return ("display",)
            if "display" in text and (target == "Medication" or key.startswith("medication")):
                draft.add(Form.TERM, text["display"], put["display"], column)
                return ("display",)
        elif type == "Coding" and "code" in text:
            draft.known.add_code(text["code"] * ("system" in text))
            return ("code",) if is_standard(text.get("system", "")) else ()
        elif type == "Coding" and "display" in text:
            draft.text(text["display"], put["display"], column)
            return ("display",)
        elif type in ("Attachment", "Binary"):
            self._attachment(node)
            return ("data", "contentType")
        elif "value" in node and YEARS.fullmatch(text.get("code") or text.get("unit", "")):
            draft.add(Form.AGE, str(node["value"]), partial(_put_age, node, key), column, "OLD_AGE")
            return ("value",)
        return ("resourceType",)

    def _attachment(self, node: Node) -> None:
        stated = str(node.get("contentType", ""))
        self._drop(node, ["hash", "size"], "")  # either could confirm a guess at the original

        def put(content: bytes, media_type: str) -> None:
            _put(node, "data", None, b64encode(content).decode())
            node.update({"contentType": media_type} if media_type != stated else {})

        if "data" in node:
            self._draft.attachment(str(node["data"]), stated, put)

    def _primitive(self, holder: Node, key: str, item: Any, type: str, path: str, within: str, put: Put) -> None:
        draft, value = self._draft, str(item)
        column = f"{self._resource}.{key}" if path.startswith(f"{self._resource}.") else path.lstrip(".")
        label = self._label if path.startswith("Extension.") else "" if type else as_label(key)
        kind = _KIND_OF.get(path) or _TYPES_THAT_IDENTIFY.get(type) or "PERSON" * bool(re.search("(?i)maiden", label))
        if type in ("date", "dateTime", "instant") or (not type and _DATE.fullmatch(value)):
            draft.add(Form.INSTANT if type == "instant" else Form.TIME, value, put, column, "DATE")
        elif path == "Extension.url":
            self._address(value, put, column, is_a_scheme=True)
        elif key == "id" and "resourceType" in holder:
            draft.identifier("ID", value, put, column, Form.ID)
        elif path == "Reference.reference" or key in ("fullUrl", "criteria"):
            scan_reference(value, put, draft, column)
        elif key == "ifNoneExist":
            scan_query(value, put, draft, column)
        elif (type in ("id", "oid", "uuid") and key != "versionId") or _NUMBERS.fullmatch(path):
            draft.identifier(kind_of_number(path), value, put, column, Form.ID)
        elif type in ("uri", "url", "canonical"):
            self._address(value, put, column, is_a_scheme=type == "canonical" or bool(_SCHEMES.fullmatch(path)))
        elif type == "xhtml":
            written = scan_html(value, draft, "narrative")
            draft.afterwards(lambda: put(written()))
        elif type == "base64Binary":
            draft.dropped["signature or other binary data"] += 1
            put("")
        elif path in ("HumanName.prefix", "HumanName.suffix"):
            draft.add(Form.WHOLE, "" if is_title(value) else value, put, column, "PERSON")
        elif kind or (within and type in ("string", "") and path != "Identifier.value"):
            kind = kind or within
            draft.identifier(kind, value, put, column, Form.STRICT if key == "postalCode" else Form.WHOLE)
        elif not isinstance(item, str):
            if label and len(value) > 4 and value.isdigit():
                draft.text(value, lambda new: put(new * new.isdigit()), column, label)
        elif type in ("code", "time", "id", "System.String"):
            draft.add(Form.CODE, "" if _CODE.fullmatch(value) and not label and key != "code" else value, put, column)
        elif _TERMS.fullmatch(path):
            draft.add(Form.TERM, value, put, column)
        else:
            draft.text(value, put, column, label * (label != "text") or _question(holder, key))

    def _address(self, value: str, put: Put, column: str, *, is_a_scheme: bool) -> None:
        found = REFERENCE.fullmatch(value)
        if value.startswith(("urn:uuid:", "#")) or (not is_a_scheme and value.startswith("urn:oid:")):
            scan_reference(value, put, self._draft, column)
        elif is_standard(value) and not (found and found["type"] in PARTIES and not is_a_scheme):
            return
        elif is_a_scheme:
            self._draft.add(Form.CODE, value, put, column)
        elif found and (found["id"] or found["query"] or column.endswith("request.url")):
            scan_reference(value, put, self._draft, column)
        else:
            self._draft.add(Form.STRICT, value, put, column, "URL")

    def _drop(self, node: Node, keys: list[str], what: str) -> None:
        for key in keys:
            self.has_dropped |= node.pop(key, None) is not None
        if what:
            self._draft.dropped[what] += 1


def _is_a_position(node: Node, type: str, within: str) -> bool:
    """An address's extension may hold its postal code or its census tract as a code or a number."""
    if type != "Extension":
        return type == "Location.position"
    is_coded = (
        bool(node.keys() - {"url", "id", "extension", "valueString", "valueBoolean"}) and node.get("url") != _ABSENT
    )
    return bool(_POSITION.search(str(node.get("url")))) or (within == "ADDRESS" and is_coded)


def _question(holder: Node, key: str) -> str:
    """What an observation's value is the answer to."""
    code = holder.get("code") if key == "valueString" else None
    names = [own.get("text") for own in _objects(code)]
    names += [each.get("display") for own in _objects(code) for each in _objects(own.get("coding"))]
    return next((name for name in names if isinstance(name, str)), "")


def _listed(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _objects(value: Any) -> list[Node]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _put(holder: Node, key: str, at: int | None, new: str) -> None:
    """An element may be required, so one that is left empty says why."""
    absent = {"extension": [{"url": _ABSENT, "valueCode": "masked"}]}
    old = holder.get(key) if at is None else holder[key][at]
    value = int(new) if isinstance(old, int) and new.isdigit() else new
    if at is not None:
        holder[key][at] = value or None
        if not new:
            beside = holder[f"_{key}"] = _listed(holder.get(f"_{key}"))
            beside += [None] * (len(holder[key]) - len(beside))
            beside[at] = absent
    elif new:
        holder[key] = value
    else:
        holder.pop(key, None)
        holder[f"_{key}"] = absent


def _put_age(quantity: Node, key: str, new: str) -> None:
    quantity["value"] = int(new)
    if key not in ("low", "high"):  # the ends of a range take no comparator
        quantity["comparator"] = ">="
