import re
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom import InputError, Redactor
from seqloom.redact.replace import checksums
from tests.redact.conftest import KEY


def test_one_person_keeps_one_number(by_form):
    known = {"PERSON": ["Ada Lim", "Bo Lim"]}
    assert (
        by_form.redact("Ada, Bo Lim, Ada Lim and Lim", known=known).text
        == "[PERSON_1], [PERSON_2], [PERSON_1] and [PERSON_3]"
    )


def test_operators_go_by_kind(policy):
    path = policy('[kinds]\nPHONE = "mask"\nEMAIL = "keep"\nAGE = "placeholder"\nYEAR = "placeholder"')
    result = Redactor(path, builtin=False).redact("0912-345-678 a@example.org 45 y/o 3/14/2023")
    assert result.text == "************ a@example.org [AGE_1] y/o [DATE_1]"


def test_a_pseudonym_follows_from_the_key_and_the_value(policy):
    def replaced(text, key):
        return Redactor(policy('default = "pseudonym"'), builtin=False, key=key).redact(text).text

    first = replaced("0912-345-678", KEY)
    assert re.fullmatch(r"\[ID_[a-z2-7]{12}\]", first)
    assert replaced("電話０９１２３４５６７８", KEY) == f"電話{first}"
    assert first not in (replaced("0912-345-679", KEY), replaced("0912-345-678", "another"))


def test_a_keyed_policy_needs_a_key(monkeypatch):
    monkeypatch.delenv("SEQLOOM_KEY")
    with pytest.raises(InputError, match="SEQLOOM_KEY"):
        Redactor("research", builtin=False)


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("Dr. Okafor", r"Dr\. [A-Z][a-z]+"),
        ("陳先生", "[一-鿿]先生"),
        ("0912-345-678", r"09\d\d-\d{3}-\d{3}"),
        ("０９１２３４５６７８", "０９[０-９]{8}"),
        ("ada@hospital.tw", r"\w+@example\.com"),
        ("台北市大安區和平路106號", r"..市..區..路\d{3}號"),
        ("aged 93", r"aged 90\+"),
    ],
)
def test_a_surrogate_keeps_the_script_and_the_format(research, text, form):
    made = research.redact(text).text
    assert re.fullmatch(form, made)
    assert made != text
    assert research.redact(f"- {text}").text == f"- {made}"


def test_check_characters_match_published_examples():
    for number in ("A123456789", "A800000014", "AA00000009"):
        assert checksums.taiwan_check(number[:-1]) == number[-1]
    assert checksums.mainland_check("11010519491231002") == "X"
    assert checksums.luhn_check("7992739871") == "3"


def test_a_surrogate_id_is_valid(research):
    taiwan, mainland = research.redact("A123456789，11010519491231002X").text.split("，")
    assert checksums.taiwan_check(taiwan[:-1]) == taiwan[-1]
    assert checksums.mainland_check(mainland[:-1]) == mainland[-1]


DAYS = st.dates(datetime(1960, 1, 1).date(), datetime(2030, 1, 1).date())
FORMS = st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%B %d, %Y", "%d-%b-%Y", "%Y年%m月%d日"])


@given(DAYS, DAYS, FORMS, FORMS, st.text(min_size=1))
def test_shifting_keeps_a_patients_intervals_and_each_format(research, first, second, form, other, patient):
    results = research.redact([first.strftime(form), second.strftime(other)], patient=patient)
    moved = [datetime.strptime(each.text, own).date() for each, own in zip(results, (form, other), strict=True)]
    assert moved[1] - moved[0] == second - first
    assert moved[0] != first


def test_republic_years_and_numerals_move_with_the_rest(research):
    western, republic, numerals = research.redact("2024-01-05，民國113年1月5日，二〇二四年一月五日").text.split("，")
    day = datetime.fromisoformat(western)
    assert republic == f"民國{day.year - 1911}年{day.month}月{day.day}日"
    assert re.fullmatch("二〇二三年[一二三四五六七八九十]+月[一二三四五六七八九十]+日", numerals)


def test_a_date_that_cannot_move_is_removed(research):
    assert research.redact("02/30/2024 and 01/02/1921").text == "[DATE_1] and [DATE_2]"


def test_a_key_gives_what_it_gave_before(policy):
    """Users join new releases of their data to old ones."""
    redactor = Redactor(policy('extends = "research"\n[kinds]\nEMAIL = "pseudonym"'), builtin=False)
    result = redactor.redact("Dr. Okafor, 陳先生, 0912345678, a@example.org, 2024-03-05")
    assert result.text == "Dr. Houston, 潘先生, 0914166253, [EMAIL_5y3xaxhaxjn3], 2023-06-21"


@pytest.mark.parametrize(
    ("text", "released"),
    [
        ("José Peña", "[PERSON_nqb7bnaxq2cf]"),
        ("ADA\nLIM", "[PERSON_wcr4z4sft5bv]"),
        ("陳美玲", "[PERSON_62wh5xcbklyi]"),
        ("MRN 44-7190", "MRN [ID_gfyipt7xstvb]"),
        ("12 Elm Street", "[PLACE_2zwpdgb4fyis]"),
        ("03/05/2024", "07/08/2023"),
    ],
)
def test_pseudonyms_and_a_patients_offset_are_those_of_the_first_release(policy, text, released):
    redactor = Redactor(policy('default = "pseudonym"\n[kinds]\nDATE = "shift"'), builtin=False)
    assert redactor.redact(text, known={"PERSON": ["José Peña", "Ada Lim", "陳美玲"]}, patient="17").text == released
