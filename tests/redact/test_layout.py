"""How a note is wrapped, padded or capitalised does not change what goes."""

import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seqloom import Redactor
from seqloom.redact.detect.layout import Layout

BY_FORM = [
    "Her daughter rings from (617) 555-0142 or writes to dana.okafor@mail.example about the biopsy.",
    "MRN: KB-44718, member ID XJH4471902, SSN 078-05-1120, card 4111 1111 1111 1112.",
    "A 96-year-old man, born in 1929, was admitted on March 5, 2024 and went home on the ninth of April.",
    "She lives at 48 Larkspur Avenue, Apt 3B, and saw Dr. Okafor on 3/14/2023 for a BP of 120/80.",
    "Pain is 7/10 after 3 sutures in place; she walks 2 blocks down the road and may dec 10 mg.",
    "My number is five four one, double five five, oh one one nine, and the site is www.example.org/me.",
]
NAMED = [
    "Ingrid Baptiste was transferred from Mercy General Hospital with rhonchi and started on Norvasc.",
    "The results were discussed with Rajesh Venkataraman, who lives in Tulsa and denies chest pain.",
    "Musculoskeletal: negative Lachman test. He takes Lasix and has Crohn's disease.",
]
CHINESE = (
    "患者赵海燕因胸闷于2024年3月5日入住武汉协和医院，住院号ZY20240017，电话13812345678，B超未见异常，"
    "身份证11010519491231002X已核对。"
)


@pytest.fixture(scope="module")
def redactor():
    return Redactor(threads=1)


def what_stays(redactor, text):
    """The letters and digits in order, with a mark for each that goes."""
    gone = {at for span in redactor.redact(text).spans for at in range(span.start, span.end)}
    return "".join("█" if at in gone else char.lower() for at, char in enumerate(text) if char.isalnum())


def notes(sentences):
    return st.lists(st.sampled_from(sentences), min_size=1, max_size=4, unique=True).map(" ".join)


@settings(max_examples=40)
@given(notes(BY_FORM + NAMED), st.integers(12, 90), st.sampled_from(["\n", "\r\n", " \n", "\n    "]))
def test_wrapping_changes_nothing(redactor, note, width, line_end):
    wrapped = line_end.join(textwrap.wrap(note, width, break_long_words=False))
    assert what_stays(redactor, wrapped) == what_stays(redactor, note)


@pytest.mark.parametrize("width", range(9, 40, 3))
def test_chinese_may_be_cut_anywhere(redactor, width):
    cut = "\n".join(CHINESE[at : at + width] for at in range(0, len(CHINESE), width))
    whole = what_stays(redactor, CHINESE)
    assert whole.count("█") == 3 + 4 + 6 + 10 + 11 + 18
    assert all(after == "█" for before, after in zip(whole, what_stays(redactor, cut), strict=True) if before == "█")
    assert "b超未见异常" in what_stays(redactor, cut)


@given(notes(BY_FORM), st.sampled_from([str.upper, str.lower]))
def test_case_changes_no_pattern(by_form, note, change):
    assert what_stays(by_form, change(note)) == what_stays(by_form, note)


@settings(max_examples=25)
@given(notes(NAMED), st.sampled_from([str.upper, str.lower]))
def test_case_changes_no_clear_name(redactor, note, change):
    assert what_stays(redactor, change(note)) == what_stays(redactor, note)


@settings(max_examples=40)
@given(notes(BY_FORM + NAMED), st.sampled_from("\xad\u200b\u2060\ufeff"), st.randoms(use_true_random=False))
def test_invisible_characters_change_nothing(redactor, note, unseen, chance):
    sprinkled = "".join(char + unseen * (chance.random() < 0.2) for char in note)
    assert what_stays(redactor, sprinkled) == what_stays(redactor, note)


def test_an_accent_goes_with_its_letter_however_it_is_encoded(by_form):
    text = unicodedata.normalize("NFD", "Dr. Peña and José at rené@correo.example")
    assert by_form.redact(text, known={"PERSON": "José"}).text == "Dr. [PERSON_1] and [PERSON_2] at [EMAIL_1]"


def test_an_emoji_beside_a_name_stays(redactor):
    assert redactor.redact("Thanks ❤️Ingrid Baptiste🎉™ is home").text == "Thanks ❤️[PERSON_1]🎉™ is home"


@pytest.mark.parametrize(
    "form",
    [
        "{0}\t{1}",
        "{0}:\n{1}",
        "{0}\n\n{1}",
        "{0}          {1}",
        "| {0} | {1} |",
        "**{0}:** {1}",
        "<th>{0}</th><td class='v'>{1}</td>",
        '{{"{0}": "{1}"}}',
        "{0}:&nbsp;{1}",
        "{0} → [{1}]",
        "ward,{0},plan\nEast,{1},rest",
        "| ward | {0} |\n|---|---|\n| East | {1} |",
        "{0}\tward\n{1}\tEast\n",
        "<tr><th>{0}</th><th>ward</th></tr><tr><td>{1}</td><td>East</td></tr>",
    ],
)
@pytest.mark.parametrize(
    ("label", "value"),
    [("MRN", "48213"), ("Age", "97"), ("病 歷 號", "5821"), ("Zip", "02139"), ("Last name", "Do"), ("DOB", "4/12")],
)
def test_a_value_goes_whatever_parts_it_from_its_label(by_form, form, label, value):
    assert [span.text for span in by_form.redact(form.format(label, value)).spans] == [value]


@pytest.mark.parametrize("text", ["Hgb\n120\n130\n125\n140", "Hgb   120   130   125   140", "Hgb\t120\t130\t125"])
def test_figures_in_columns_are_not_one_number(by_form, text):
    assert by_form.redact(text).text == text


def test_an_own_pattern_may_count_on_lines(policy):
    redactor = Redactor(policy("[patterns]\nID = ['(?m)^Bed (?P<value>\\w+)$']"), builtin=False)
    assert redactor.redact("Ward  9\nBed Teal\nBed rest advised").text == "Ward  9\nBed [ID_1]\nBed rest advised"


@given(st.text(st.sampled_from("ab1 \n\t-@病\xad\u200b\u0301🎉\\n"), max_size=30))
def test_each_tidied_character_maps_back_in_order(text):
    layout = Layout(text)
    places = [layout.as_written(at, at + 1) for at in range(len(layout.text))]
    edges = [0, *(edge for place in places for edge in place), len(text)]
    assert edges == sorted(edges)
    for at, (char, (start, end)) in enumerate(zip(layout.text, places, strict=True)):
        assert layout.as_tidied(start, end) == (at, at + 1)
        assert char.isspace() or unicodedata.normalize("NFD", char)[0] == text[start]


def test_a_list_of_names_keeps_its_lines(redactor):
    result = redactor.redact("Care team:\nRobert Chen\nMaria Lopez\n\nSeen by Ingrid\nBaptiste today.")
    assert result.text == "Care team:\n[PERSON_1]\n[PERSON_2]\n\nSeen by [PERSON_3] today."
