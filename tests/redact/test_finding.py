"""Findings from several sources, brought together under a policy."""

import traceback

import numpy as np
import pytest

from seqloom import InputError, Redactor
from seqloom.runtime.model import engine_of


def found(result):
    return [(span.text, span.label) for span in result.spans]


def test_a_name_or_number_found_once_goes_throughout_as_whole_tokens(by_form):
    result = by_form.redact("Okafor came. Dr. Okafor, MRN 44718, not Okaforx or 447180 mg. OKAFOR's 44718.")
    assert result.text == (
        "[PERSON_1] came. Dr. [PERSON_1], MRN [RECORD_1], not Okaforx or 447180 mg. [PERSON_1]'s [RECORD_1]."
    )


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        *(
            (form.format(93), form.format("[OLD_AGE_1]"))
            for form in (" is {} and well", ", {}, fell", " ({})", "都{}了")
        ),
        (" was nearly ninety-one.", " was nearly [OLD_AGE_1]."),
        *((same, same) for same in (" is 89.", " was 93 kg", " is 98% on air", " was 101.2 today", ", 102/64, alert")),
    ],
)
def test_a_bare_number_after_a_name_is_an_age(by_form, after, expected):
    assert by_form.redact("Ada Lim" + after, known={"PERSON": "Ada Lim"}).text == "[PERSON_1]" + expected


def test_texts_are_separate_documents_unless_they_are_together(by_form):
    texts = ["Okafor came", "Dr. Okafor left"]
    assert by_form.redact(texts)[0].text == "Okafor came"
    assert by_form.redact(texts, together=True)[0].text == "[PERSON_1] came"


def test_known_values_go_in_any_spelling_but_a_single_character_stays(by_form):
    known = {"PERSON": ["Ada White", "王小明"], "RECORD": "77-123"}
    result = by_form.redact("WHITE, ada has white cells 77 123。小明說王子", known=known)
    assert result.text == "[PERSON_1], [PERSON_1] has white cells [RECORD_1]。[PERSON_2]說王子"


def test_overlapping_findings_leave_no_fragment():
    redactor = Redactor(builtin=False, deny={"FACILITY": ["Ward Nine North"], "ORG": ["North Star Fund"]})
    assert [span.text for span in redactor.redact("in Ward Nine North Star Fund now").spans] == [
        "Ward Nine North Star Fund"
    ]


def test_the_allow_list_frees_a_phrase_but_never_a_known_value():
    redactor = Redactor(builtin=False, allow=["Foley catheter"])
    assert redactor.redact("Dr. Foley set a Foley catheter").text == "Dr. [PERSON_1] set a Foley catheter"
    assert redactor.redact("a Foley catheter", known={"PERSON": "Foley"}).text == "a [PERSON_1] catheter"


def test_own_patterns_may_mark_a_part(policy):
    redactor = Redactor(policy("[patterns]\nRECORD = ['床位(?P<value>[A-Z]\\d)']"), builtin=False)
    assert redactor.redact("😀在床位B7。").text == "😀在床位[RECORD_1]。"


def test_an_own_tagger_needs_a_kind_for_each_label(tagger, policy):
    redactor = Redactor(policy('[labels]\nLOC = "FACILITY"'), model=tagger, builtin=False)
    assert found(redactor.redact("we saw Omar Reyes in Oslo")) == [("Omar Reyes", "PERSON"), ("Oslo", "FACILITY")]


@pytest.mark.parametrize("model", ["classifier", "word_tagger"])
def test_other_models_are_refused(request, model):
    with pytest.raises(InputError, match="does not find entities"):
        Redactor(model=request.getfixturevalue(model), builtin=False)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[kinds]\nPERSN = "mask"', "Did you mean 'PERSON'"),
        ('[kinds]\nPERSON = "shift"', "not an operator"),
        ("treshold = 0.1", "Did you mean 'threshold'"),
        ("threshold = 1.5", "not a threshold"),
        ('allow = "Foley"', "wrong form"),
        ('[labels]\nX = "Y"', "not a kind"),
        ("[patterns]\nID = ['(?<=a)b']", "RE2"),
        ("[patterns]\nID = ['a*']", "empty text"),
        ('[deny]\nID = ["x"]', "entry 1"),
        ("[kinds", "not valid TOML"),
    ],
)
def test_a_policy_fails_closed(policy, toml, message):
    with pytest.raises(InputError, match=message):
        Redactor(policy(toml), builtin=False)


def test_no_text_reaches_a_traceback_or_a_repr(by_form, monkeypatch):
    text = "Dr. " + "Okafor"
    assert "Okafor" not in repr(by_form.redact(text))
    monkeypatch.setattr("seqloom.redact.detect.finder.find_by_form", int)
    with pytest.raises(RuntimeError, match="ValueError") as caught:
        by_form.redact(text)
    assert "Okafor" not in "".join(traceback.format_exception(caught.value))


def test_a_doubtful_character_goes_only_if_it_runs_on_from_a_suspect_one(tagger, monkeypatch):
    def marginals(examples):
        chances = np.array([0.1, 0, 0.1, 0.9, 0.1, 0.01, 0.9, 0.02])
        table = np.zeros((len(chances), 9), dtype=np.float32)
        table[:, 7], table[:, 8] = chances, 1 - chances  # a PER of one token, and Outside
        return engine_of(tagger).inputs.read(examples)[0], table

    monkeypatch.setattr(engine_of(tagger), "marginals", marginals)
    assert found(Redactor(model=tagger, builtin=False).redact("甲乙丙丁戊己 Ada went")) == [
        ("丙丁戊", "PERSON"),
        ("Ada", "PERSON"),
    ]


def test_an_ordinary_word_spreads_only_where_it_is_a_name(by_form):
    text = (
        "Dr. He saw Mr. Short. He is short of breath. SHORT OF BREATH. Wei He called, and told Short. short "
        "denies pain."
    )
    assert by_form.redact(text, known={"PERSON": "Wei"}).text == (
        "Dr. [PERSON_1] saw Mr. [PERSON_2]. He is short of breath. SHORT OF BREATH. [PERSON_3] [PERSON_1] called, "
        "and told [PERSON_2]. [PERSON_2] denies pain."
    )


@pytest.mark.parametrize(("chance", "mentions"), [(0.5, 1), (0.9, 2)])
def test_only_a_sure_guess_spreads_or_gets_a_surrogate(tagger, monkeypatch, chance, mentions):
    def marginals(examples):
        table = np.zeros((3, 9), dtype=np.float32)
        table[:, 8], table[0, 7:] = 1, (chance, 1 - chance)
        return engine_of(tagger).inputs.read(examples)[0], table

    monkeypatch.setattr(engine_of(tagger), "marginals", marginals)
    result = Redactor("research", model=tagger, builtin=False).redact("Norvasc then Norvasc")
    assert len(result.spans) == mentions
    assert (result.text == "[PERSON_1] then Norvasc") == (mentions == 1)


def test_a_known_name_of_two_letters_goes_where_it_is_one(by_form):
    result = by_form.redact(
        "Le came. We called Do, and Do's son. Do not drive; do rest.", known={"PERSON": ["Le", "Do"]}
    )
    assert result.text == "[PERSON_1] came. We called [PERSON_2], and [PERSON_2]'s son. Do not drive; do rest."
