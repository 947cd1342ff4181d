"""The model that ships in the package."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import seqloom
from seqloom.data.example import Span
from seqloom.data.loading import load_corpus
from seqloom.io.reading import Reading
from seqloom.runtime.folder import BUILT_IN
from seqloom.runtime.model import engine_of
from seqloom.training.warm_start.parent import Parent
from seqloom.training.warm_start.replay import Replay
from tests.cli.test_commands import CORE_ONLY

NO_SOCKETS = "import sys; sys.addaudithook(lambda event, _: event.startswith('socket.connect') and sys.exit(9))"


@pytest.fixture(scope="module")
def model():
    return seqloom.load("builtin:ner", threads=1)


def spans(model, text):
    return [(span.text, span.label) for span in model.predict(text).spans]


def test_it_is_small_and_has_seven_types(model):
    assert sum(path.stat().st_size for path in BUILT_IN.rglob("*") if path.is_file()) <= 25_000_000
    assert model.labels == ["ADDRESS", "DATE", "FACILITY", "GPE", "ORG", "PERSON", "TIME"]


@pytest.mark.parametrize("time", ["5pm", "5:00", "5:00 PM"])
def test_a_flight(model, time):
    assert spans(model, f"I have flight to New York at {time}.") == [("New York", "GPE"), (time, "TIME")]


def test_a_mistyped_name_offers_the_right_one():
    with pytest.raises(seqloom.InputError, match="Did you mean 'builtin:ner'"):
        seqloom.load("builtin:nre")


def test_it_redacts_three_scripts_on_the_core_install_with_no_network(run):
    texts = {
        "我昨天去阿春海產餐廳吃飯後開始不舒服，電話0912345678": "我昨天去[FACILITY_1]吃飯後開始不舒服，電話[PHONE_1]",
        "患者赵海燕因胸闷入住武汉协和医院。": "患者[PERSON_1]因胸闷入住[FACILITY_1]。",
        "Ingrid Baptiste of Tulsa has Crohn's disease.": "[PERSON_1] of [GPE_1] has Crohn's disease.",
    }
    done = run("redact", *(f"--text={text}" for text in texts), before=f"{CORE_ONLY}\n{NO_SOCKETS}")
    assert (done.stdout.splitlines(), done.stderr) == (list(texts.values()), "")


@pytest.mark.slow
def test_adapting_it_to_one_new_type_keeps_the_others_in_every_script_and_case(monkeypatch):
    monkeypatch.setattr("seqloom.training.tasks.labelled._LEAST_TAUGHT_BATCHES", 150)
    rows = [
        {"text": f"Moved to bay {bay} in Boston at 5pm.", "spans": [[13, 13 + len(bay), "BAY"]]}
        for bay in ("Amber", "Teal", "Indigo", "Coral", "Olive", "Slate")
    ]
    model = seqloom.train("tag", rows, dev=rows, init="builtin:ner", epochs=1, threads=1, quiet=True)
    assert spans(model, "Moved to bay Teal in Denver at 6pm.") == [("Teal", "BAY"), ("Denver", "GPE"), ("6pm", "TIME")]
    assert spans(model, "陳美玲住在台中。") == [("陳美玲", "PERSON"), ("台中", "GPE")]
    for change in (str.upper, str.lower):
        text = change("Ingrid Baptiste was moved to Tulsa.")
        assert spans(model, text) == [(change("Ingrid Baptiste"), "PERSON"), (change("Tulsa"), "GPE")]
    heir = Replay(Parent(engine_of(model).folder, "tag"), load_corpus(rows, Reading(), "tag"), threads=1)
    assert heir.built_in == "ner"


def test_notes_that_mark_names_keep_true_places_and_drop_false_ones(model, monkeypatch):
    rows = [
        {"text": "Ada takes Norvasc in Tulsa for Gout; gout eased.", "spans": [[0, 3, "PERSON"]]},
        {"text": "Bo takes Norvasc in Tulsa.", "spans": [[0, 2, "PERSON"]], "annotated": ["PERSON"]},
    ]

    def found(_, examples):
        """Norvasc rests on its capital, and Gout is a plain word in the same notes."""
        words = [re.finditer("Norvasc|(?i:tulsa|gout(?=;))", each.text) for each in examples]
        return [{Span(*word.span(), "GPE"): 0.85 for word in own} for own in words]

    monkeypatch.setattr(Replay, "_found", found)
    corpus = load_corpus(rows, Reading(), "tag")
    read, partly_read = Replay(Parent(engine_of(model).folder, "tag"), corpus, threads=1).completed(corpus).examples
    assert [read.text[start:end] for start, end, _ in read.spans] == ["Ada", "Tulsa"]
    assert read.annotated == {"PERSON", "GPE", "FACILITY", "ORG", "ADDRESS"}
    assert partly_read.annotated == {"PERSON"}


def test_clinical_words_stay_and_names_with_no_title_go():
    text = (
        "He denies chest pain. Musculoskeletal: full range. Lungs: scattered rhonchi. Continue Norvasc and Lasix. "
        "Okonkwo was told of the positive Babinski sign. 患者休克，B超示腹腔积液，已告知程建国。"
    )
    assert [span.text for span in seqloom.Redactor(threads=1).redact(text).spans] == ["Okonkwo", "程建国"]


def test_a_named_code_and_a_bare_blood_pressure_are_no_address_or_date():
    text = "Code: SNOMED CT 44054006, LOINC 4548-4. Alert, 102/64, afebrile."
    assert seqloom.Redactor(threads=1, threshold=0.05).redact(text).text == text


@pytest.mark.parametrize(("cases", "least"), [("cases", 24), ("hard-cases", 54)])
def test_the_shared_cases(corpora, cases, least):
    redact = f"{sys.executable} -m seqloom redact {{}} --findings"
    scorer = Path(corpora).parent / "deid" / "score.py"
    assert json.loads(subprocess.check_output([sys.executable, scorer, cases, redact]))["passed"] >= least
