from base64 import b64decode, b64encode
from pathlib import Path
from xml.etree import ElementTree

import pytest

from seqloom import InputError
from tests.records.conftest import FIRST, LAST, NAME, cleaned, holds, planted

DOCUMENT = f"""<?xml version="1.0" encoding="UTF-8"?>
<!-- exported for {NAME} -->
<ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:z="urn:ours">
 <templateId root="2.16.840.1.113883.10.20.22.1.1" extension="2015-08-01"/>
 <title>Summary of {NAME}</title>
 <effectiveTime value="20240305101500-0500"/>
 <recordTarget><patientRole>
  <id root="2.16.840.1.113883.19.5" extension="88412907"/>
  <addr><streetAddressLine>9 Larch Row</streetAddressLine><city>Tinsley</city><state>OH</state>
   <postalCode>44107</postalCode></addr>
  <telecom value="tel:+1-216-555-0143"/>
  <patient><name><given>{FIRST}</given><family>{LAST}</family></name><birthTime value="19210203"/>
   <z:nickname by="{LAST}">{FIRST}</z:nickname></patient>
 </patientRole></recordTarget>
 <component><structuredBody><component><section>
  <text><paragraph><content ID="p1">Quarr</content>ington of Tinsley (88412907) has SCT 44054006.</paragraph></text>
  <entry><observation>
   <code code="44054006" codeSystem="2.16.840.1.113883.6.96" displayName="Type 2 diabetes"/>
   <text><reference value="#p1"/></text>
   <value xsi:type="PQ" value="20240" unit="mg"/>
   <value xsi:type="ED" representation="B64" mediaType="text/plain">{b64encode(f"To {NAME}".encode()).decode()}</value>
  </observation></entry>
 </section></component></structuredBody></component>
</ClinicalDocument>
"""


def attributes(path, name):
    return [each.attrib for each in ElementTree.parse(path).iterfind(f".//{{*}}{name}")]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_the_header_is_known_for_the_narrative_and_codes_stay(encoding):
    out = cleaned("a.xml", DOCUMENT.replace("UTF-8", encoding).encode(encoding))
    values = (FIRST, LAST, "88412907", "Larch", "Tinsley", "44107", "0143", "0305", "1921")
    assert [value for value in values if holds(out, value)] == []
    for name in ("templateId", "code", "reference", "value", "content"):
        assert attributes(out, name) == attributes("a.xml", name)
    assert attributes(out, "effectiveTime") + attributes(out, "birthTime") == [{"value": "2024"}, {"nullFlavor": "MSK"}]
    assert b64decode(ElementTree.parse(out).findall(".//{*}value")[1].text) == b"To [PERSON_1]"
    assert holds(out, "has SCT 44054006.")


def test_xml_of_no_known_standard_is_scanned_all_over():
    content = (
        f'<?xml version="1.0"?><?x {NAME}?><a b="{NAME}"><c><![CDATA[{NAME}]]></c>Quarr&#105;ngton<d>dose 5 mg</d></a>'
    )
    assert ElementTree.parse(planted("a.xml", content)).findtext("d") == "dose 5 mg"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', "entities of its own"),
        ('<!DOCTYPE a [<!ENTITY e "x"><!ENTITY f "&e;&e;">]><a>&f;</a>', "entities of its own"),
        ("<a>" * 300 + "</a>" * 300, "nested deeper"),
        (f"<a>{NAME}<b></a>", "not valid XML at line 1"),
        ('<Patient xmlns="http://hl7.org/fhir"/>', "FHIR in XML"),
    ],
)
def test_what_is_refused(content, message):
    Path("other.txt").write_text(NAME)
    with pytest.raises(InputError, match=message) as refusal:
        cleaned("a.xml", content)
    assert (LAST in str(refusal.value), Path("clean-a.xml").exists()) == (False, False)
