"""Under the research policy, nothing that takes an identifier's place is false or gives it away."""

import re
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqloom.redact.folding import words

PATIENT = "208"
DAYS = st.dates(date(1970, 1, 1), date(2030, 1, 1))
FORMS = [
    "%Y-%m-%dT10:30:00",
    "%Y-%m-%dT23:59:07.250+08:00",
    "%Y%m%d",
    "%Y%m%d103000",
    "%Y.%m.%d",
    "%d%b%Y",
    "%Y-%b-%d",
    "%A, %B %d, %Y",
    "%a %m/%d/%Y",
    "%B %d, %Y (%A)",
    "%B\n%d,\n%Y",
]


def offset(research, patient):
    return date.fromisoformat(research.redact("2024-05-02", patient=patient).text) - date(2024, 5, 2)


def people(research, text, *names):
    return research.redact(text, known={"PERSON": names}).text


@given(DAYS, st.sampled_from(FORMS), st.text(min_size=1))
def test_every_form_moves_alike_and_its_weekday_with_it(research, day, form, patient):
    moved = research.redact(day.strftime(form), patient=patient).text
    new = day + offset(research, patient)
    assert datetime.strptime(moved, form).date() == new
    assert "%a" not in form.lower() or new.strftime("%A" if "%A" in form else "%a") in moved


@pytest.mark.parametrize(
    ("text", "moved"),
    [
        ("Thursday May 2", "Wednesday December 6"),
        ("THU THE 2ND OF MAY", "WED THE 6TH OF DECEMBER"),
        ("May twenty-first, 2024", "December twenty-fifth, 2023"),
        ("May 2-5, 2024", "December 6-9, 2023"),
        ("2-30 May 2024", "6 December 2023-3 January 2024"),
        ("2024年5月2日（四）", "2023年12月6日（三）"),
        ("星期四5月2日至5日", "星期三12月6日至9日"),
        ("13/05/2024 and 02/05/2024", "17/12/2023 and 06/12/2023"),
        ("May second twenty twenty four", "[DATE_1]"),
    ],
)
def test_other_forms(research, text, moved):
    assert offset(research, PATIENT) == timedelta(-148)
    assert research.redact(text, patient=PATIENT).text == moved


@pytest.mark.parametrize(
    ("text", "result"), [("4/18", "[DATE_1]"), ("4471902", "[ID_1]"), ("b. 1925", "b. [OLD_AGE_1]")]
)
def test_a_doubtful_finding_gets_a_placeholder(research, text, result):
    assert research.redact(text).text == result


def test_a_name_keeps_its_sex_case_and_order(research):
    made = people(research, "Ingrid James; JAMES, INGRID; Mrs. James; Mr. Xolani Dube", "Ingrid James", "Xolani Dube")
    given, family, his, _ = re.fullmatch(r"(\w+) (\w+); .*; Mr\. (\w+) (\w+)", made).groups()
    assert made.startswith(f"{given} {family}; {family.upper()}, {given.upper()}; Mrs. {family};")
    assert (given in words("women"), family in words("last-names"), his in words("men")) == (True, True, True)


def test_a_name_that_shows_no_sex_gets_none_and_a_surname_may_lead(research):
    family, given = people(research, "Wang Xiaoming", "Wang Xiaoming").split()
    assert (family in words("last-names"), given in words("unisex-names")) == (True, True)


def test_a_chinese_name_keeps_its_sex_and_its_parts(research):
    her, title, his, short, masked = people(research, "陳美玲，陳太太，王江涛，江涛，王○明", "陳美玲", "王江涛").split(
        "，"
    )
    assert (title, short, masked[:2]) == (f"{her[0]}太太", his[1:], f"{his[0]}○")
    assert set(her[1:]) & words("female-names") and not set(her[1:]) & words("male-names")
    assert set(his[1:]) & words("male-names") and not set(his[1:]) & words("female-names")


def test_a_script_that_has_no_surrogates_gets_a_placeholder(research):
    assert people(research, "Иван Петров", "Иван Петров") == "[PERSON_1]"


@settings(max_examples=20)
@given(st.sets(st.sampled_from(sorted(words("surnames"))), min_size=20, max_size=20))
def test_two_people_never_share_a_surrogate_or_take_anothers_name(research, surnames):
    made = research.redact("，".join(f"{name}先生" for name in surnames)).text.replace("先生", "").split("，")
    assert len(set(made)) == len(surnames)
    assert not set(made) & surnames


@settings(max_examples=30)
@given(
    st.sampled_from(["Church", "Market", "North", "High", "University", "Court", "West Park"]),
    st.sampled_from(["Street", "Avenue", "Rd"]),
    st.integers(1, 9999),
)
def test_no_part_of_an_address_survives(research, street, kind, number):
    address = f"{number} {street} {kind}, Apt 4, Salem, MA 01970"
    made = research.redact(address).text
    assert set(re.findall(r"\w+", address)) & set(re.findall(r"\w+", made)) == {"Apt"}


def test_no_part_of_a_chinese_address_survives(research):
    address = "台北市中正區人民路二段106巷3號"
    assert set(re.findall(r"\d+|\D", address)) & set(re.findall(r"\d+|\D", research.redact(address).text)) == set(
        "市區路段巷號"
    )
