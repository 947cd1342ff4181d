"""What has a form. In each text, «» enclose exactly what the default policy replaces."""

import importlib
import pkgutil
import re
from re import _constants as sre
from re import _parser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom.redact.detect import patterns
from seqloom.redact.detect.patterns.common import Before, number_of
from seqloom.redact.folding import fold

FOUND = {
    "PHONE": [
        "電話«0912345678»請回電",
        "手機«０９１２－３４５－６７８»。",
        "請撥«(02)2345-6789分機123»",
        "«617-555-0142»\n2. Gout, ICD in place, HP: «9123 4567»",
        "加我«+86 138 1234 5678»吧",
        "Call «(617) 555-0142», or fax «617.555.0199».",
    ],
    "NATIONAL_ID": [
        "SSN «078-05-1120».",
        "他的«A123456789»和«A123456780»",  # the second fails its checksum
        "居留證«AA00000009»",
        "證件«AB123456(A)»",
        "身份证«11010519491231002X»已核对",
    ],
    "RECORD": [
        "MRN: «A-44718»",
        "病歷號«1234567»",
        "<mrn>«4471»</mrn>",
        "medicalRecordNumber=«4471»",
        "our_mrn_no: «4471»",
        "住院号：«ZY20240017»",
    ],
    "HEALTH_PLAN": ["Member ID «XJH4471902»", "健保卡號«000012345678»"],
    "ACCOUNT": ["card «4111 1111 1111 1112»", "to «GB82 WEST 1234 5698 7654 32»."],
    "LICENCE": ["DEA «AB1234563»", "（«護理字第123456號»）"],
    "VEHICLE": ["车是«京A12345»的", "車牌«ABC-1234»", "VIN «1HGCM82633A004352»"],
    "DEVICE": ["pacemaker serial «PJN447102S»", "at «00:1A:2B:3C:4D:5E»"],
    "ID": [
        "號碼是«零九一二三四五六七八»",
        "card ending in «4417»",
        "What is the number?\nCaller: «4417»",
        "the mrn is «double four, seven twelve» thanks",
        "病歷號是«四四、七一»。",
        "in /home/«jlin»/notes",
        "my zip is «oh two one three nine»",
        "on file: «XXXX XXXX XXXX 4417»",
    ],
    "EMAIL": [
        "寄到«a.b+c@mail.example.tw»給我",
        "it is «jo dot lin at example dot org»",
        "try «jo underscore lin 7 at example dot co dot uk»",
    ],
    "URL": ["See «https://example.org/a?id=7».", "上«www.example.cn/x»看", "her blog is «jo-runs.fit» now"],
    "IP": ["from «192.0.2.17» and «2001:db8::17»"],
    "DATE": [
        "seen «March 5», 2024 and «3/14»/2023",
        "on «5 Mar» 2024, 2024-«03-05» or «3/5/24»",
        "民國113年«3月5日»入院",
        "113/«03/05»回診",
        "二〇二四年«三月五日»",
        "２０２４年«３月５日»",
        "on the «ninth of July», or «July twenty-first»",
        "«腊月初八»和«四月十七»早上",
        "drawn 2024-«05-02»T14:31:07Z, «20240502» and «20240502»143107",
        "from «2-5 May» 2024",
        "DOB «01/02/1921»",  # the year would give the age away
    ],
    "OLD_AGE": [
        "a «92»-year-old",
        "«九十二»歲",
        "born in «1925»",
        "aged «ninety-one»",
        "mom is «95»",
        "我妈«90»了",
        "男性，«94»，獨居",
        "Sex/Age: M/«91», and a sister in her late «90s»",
        "Dad lived to be «98»; F, «95»; T 99 F, 96% on air",
        "aunts aged 81, 89 and «95»",
        "born on a farm in Iowa in «1931»",
        "實歲«九十一»，獨居",
    ],
    "ADDRESS": [
        "at «12 Elm Street, Apt 4, IL 62704, USA» now",
        "住«台北市大安區和平東路二段106巷3號5樓»。",
        "zip code «02139»",
        "somewhere in New Mexico «87501»",
        "Latitude: «35.6812» at «106°18'22\"»W",
    ],
    "PERSON": ["Dr. «Okafor» saw", "病人«王○明»", "«陳»先生", "that is «O-K-A-F-O-R» yes", "first_name=«An»"],
}
KEPT = [
    "BP 120/80, HR 72, pain 7/10, strength 5/5, platelets 150000, heparin 25000 units",
    "An 89-year-old seen in 2023 at 14:30; 1/2 tab q6h; range 1500-2000 mL; may dec 10 mg",
    "ICD-10 E11.9, NCT01234567, rs1801133, BRCA1 185delAG, HbA1c 7.2%, T2N0M0, G3P1011, shift 1900-0700",
    "SNOMED: 22298006, 38341003; LOINC 2028-9; NDC 0002-7510-01; 73211009 (SNOMED CT); OMIM #219700; MRN pending",
    "NM_000546.6:c.215C>G, chr7:117559590-117559593, g.140453136A>T, del(5)(q13q33), 7.8 g/dL (11.5-16)",
    "cough for 3/7, review in 6/12, 2/52 hx, 36/40; CPAP 10/4, vitals 98/12/16, $2021.05, USD 2020.10, "
    "140-4.0-101-24, 2020.12元",
    "technetium-99m, SEPT9 and OCT4, 3 SUTURES IN PLACE, choices A-B-C-D-E, one forty, one fifty, one sixty, "
    "任何醫師, site is clean.Dry",
    "血壓130/85，每日3次，八十九歲，治療3個月，血小板250000，2023年",
]


def marked(result, text):
    for span in reversed(result.spans):
        text = f"{text[: span.start]}«{span.text}»{text[span.end :]}"
    return text


@pytest.mark.parametrize(("kind", "wanted"), [(kind, text) for kind, texts in FOUND.items() for text in texts])
def test_a_form_is_found_whole(by_form, kind, wanted):
    text = re.sub("[«»]", "", wanted)
    result = by_form.redact(text)
    assert marked(result, text) == wanted
    assert {span.label for span in result.spans} == {kind}


@pytest.mark.parametrize("text", KEPT)
def test_measurements_and_codes_stay(by_form, text):
    assert by_form.redact(text).text == text


@pytest.mark.parametrize(
    ("written", "number"), [("九十二", 92), ("二〇二四", 2024), ("廿三", 23), ("一百零五", 105), ("十", 10)]
)
def test_chinese_numerals(written, number):
    assert number_of(written) == number


@given(st.text())
def test_folding_keeps_every_offset(text):
    assert len(fold(text)) == len(text)


PIECES = [
    *"0123456789 -/.,:@#()+\n年月日號路王○九十Aa",
    "Mar ",
    "MRN ",
    "Dr. ",
    "www.",
    "1925",
    " Street",
    "歲",
    "民國",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_spans_lie_in_order_and_all_else_stays(by_form, text):
    result = by_form.redact(text)
    edges = [0, *(edge for span in result.spans for edge in (span.start, span.end)), len(text)]
    assert edges == sorted(edges)
    assert all(span.text == text[span.start : span.end] != "" for span in result.spans)
    between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    assert re.split(r"\[[A-Z_]+\d+\]", result.text) == between


def every_pattern():
    def inside(value):
        if isinstance(value, re.Pattern | Before):
            yield value.pattern
        elif isinstance(value, dict | list):
            for each in value.values() if isinstance(value, dict) else value:
                yield from inside(each)

    for module in pkgutil.iter_modules(patterns.__path__, f"{patterns.__name__}."):
        yield from inside(
            [value for name, value in vars(importlib.import_module(module.name)).items() if name.isupper()]
        )


def test_no_pattern_can_match_more_than_a_fixed_length():
    """So the work at one position has a bound, and the work on a text is linear."""
    widths = [_parser.parse(pattern, re.VERBOSE).getwidth()[1] for pattern in every_pattern()]
    assert len(widths) > 50
    assert max(widths) < 5000 < sre.MAXREPEAT <= _parser.parse("a+").getwidth()[1]


def test_a_label_outweighs_the_shape_of_a_clinical_value_or_a_date(by_form):
    result = by_form.redact("ICD-10 E11.9, 03/05/2024; SNOMED 22298006, MRN 20240502; on 3/7")
    assert result.text == "ICD-10 E11.9, [DATE_1]/2024; SNOMED 22298006, MRN [RECORD_1]; on [DATE_2]"
