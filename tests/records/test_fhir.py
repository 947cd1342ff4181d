import json
from base64 import b64decode, b64encode
from datetime import date
from pathlib import Path

import pytest
from fhir.resources.R4B import get_fhir_model_class

from seqloom import restore
from tests.records.conftest import FIRST, KEY, LAST, NAME, cleaned, holds

NUMBER = "88412907"
PATIENT = {
    "resourceType": "Patient",
    "id": NUMBER,
    "text": {"status": "generated", "div": f'<div xmlns="http://www.w3.org/1999/xhtml"><b>{LAST}</b> &amp; co</div>'},
    "extension": [{"url": "http://example.org/mothersMaidenName", "valueString": "Pellworth"}],
    "identifier": [{"system": "http://example.org/mrn", "value": NUMBER}],
    "name": [{"family": LAST, "given": [FIRST], "text": "陳加玲"}],
    "birthDate": "1971-02-03",
    "address": [{"city": "Tinsley", "postalCode": "44107", "state": "OH"}],
    "photo": [{"contentType": "image/png", "data": b64encode(b"\x89PNG" + NAME.encode()).decode()}],
}
CODE = {"coding": [{"system": "https://example.org/fees", "code": "09002C", "display": "血中尿素氮"}]}
RESULT = {
    "resourceType": "Observation",
    "id": "lab-1",
    "text": {"status": "generated", "div": '<div xmlns="http://www.w3.org/1999/xhtml">ID #09002C</div>'},
    "status": "final",
    "code": CODE,
    "subject": {"reference": f"Patient/{NUMBER}", "display": "Z. Q."},
    "effectiveDateTime": "2024-03-05",
    "issued": "2024-03-09T10:15:00Z",
    "valueQuantity": {"value": 14.5, "unit": "mg/dL"},
    "note": [{"text": "陳加玲 is back in Tinsley."}],
}
LETTER = {
    "resourceType": "DocumentReference",
    "status": "current",
    "subject": {"reference": f"Patient?identifier=http://example.org/mrn|{NUMBER}"},
    "content": [
        {"attachment": {"contentType": "text/plain", "data": b64encode(f"{FIRST} is well.".encode()).decode()}}
    ],
}
VALUES = (NUMBER, FIRST, LAST, "Pellworth", "陳加玲", "02-03", "Tinsley", "44107", "Z. Q.", "03-05", "03-09")


def valid(text):
    resource = json.loads(text)
    get_fhir_model_class(resource["resourceType"]).model_validate(resource)
    return resource


@pytest.mark.parametrize("policy", ["safe-harbor", "research"])
@pytest.mark.parametrize("others", [[], ["readme.txt"]])
def test_an_export_stays_joined_and_knows_its_patients_across_files(policy, others):
    Path("export").mkdir()
    for each in (PATIENT, RESULT, LETTER):
        Path("export", f"{each['resourceType']}.ndjson").write_text(
            json.dumps(each, ensure_ascii=False) + "\n", "utf-8"
        )
    for name in others:
        Path("export", name).write_text("An export.")
    out = cleaned("export", policy=policy)
    assert [value for value in VALUES for path in out.iterdir() if holds(path, value)] == []
    letter, result, patient = (valid(path.read_bytes()) for path in sorted(out.glob("*.ndjson")))
    assert result["subject"]["reference"] == f"Patient/{patient['id']}"
    assert letter["subject"]["reference"].endswith(f"mrn|{patient['identifier'][0]['value']}")
    assert [result[key] for key in ("code", "valueQuantity", "text")] == [
        RESULT[key] for key in ("code", "valueQuantity", "text")
    ]
    assert b64decode(letter["content"][0]["attachment"]["data"]).endswith(b" is well.")
    if policy == "research":
        days = date.fromisoformat(result["effectiveDateTime"]) - date.fromisoformat(patient["birthDate"])
        assert days == date(2024, 3, 5) - date(1971, 2, 3)
    restore(out, vault=f"{out}.vault", key=KEY, out="back")
    assert all(Path("back", path.name).read_bytes() == path.read_bytes() for path in Path("export").iterdir())


def test_a_bundle_with_uuids_and_an_element_that_is_unknown():
    url = "urn:uuid:3678c86f-028e-4798-8f84-532887c99ce6"
    entries = [{"fullUrl": url, "resource": PATIENT}, {"resource": RESULT | {"subject": {"reference": url}}}]
    bundle = {"resourceType": "Bundle", "type": "collection", "entry": entries}
    out = cleaned("a.json", json.dumps(bundle, indent=1))
    first, second = valid(out.read_bytes())["entry"]
    assert url != first["fullUrl"] == second["resource"]["subject"]["reference"]
    assert [value for value in VALUES if value in json.dumps([first, second], ensure_ascii=False)] == []
    assert not holds(cleaned("b.json", json.dumps(PATIENT | {"ours": {"said": [f"ask {LAST}"]}})), LAST)


def test_without_a_key_the_same_input_gives_the_same_ids(redact, monkeypatch):
    monkeypatch.delenv("SEQLOOM_KEY")
    Path("a.json").write_text(json.dumps(PATIENT))
    Path("b.json").write_text(json.dumps(PATIENT | {"id": "2"}))
    first, again, other = (json.loads(redact(name)[1])["id"] for name in ("a.json", "a.json", "b.json"))
    assert first == again != other


def test_a_bad_line_can_be_rejected(redact):
    Path("a.ndjson").write_text(f'{json.dumps(PATIENT)}\n{{"name": "{LAST}\n{json.dumps(RESULT)}\n')
    status, _, messages = redact("a.ndjson", "--out=b.ndjson")
    assert (status, "a.ndjson:2" in messages, LAST in messages) == (2, True, False)
    assert redact("a.ndjson", "--out=b.ndjson", "--rejects=bad.jsonl")[0] == 0
    assert [valid(line)["resourceType"] for line in Path("b.ndjson").read_bytes().splitlines()] == [
        "Patient",
        "Observation",
    ]
