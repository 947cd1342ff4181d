"""What the first release offered, and what its users stored. Add to these; never loosen one."""

import json
import pickle
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest

import seqloom
from seqloom.integrations.sklearn import TextClassifier
from tests.released import surface

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_bytes())
KEY = "a key that is long enough"
POLICY = """
extends = "research"
default = "pseudonym"
threshold = 0.2
day_first = true
allow = ["Foley catheter"]
[kinds]
PHONE = "mask"
EMAIL = "keep"
URL = "placeholder"
NATIONAL_ID = "surrogate"
[labels]
PATIENT = "PERSON"
[deny]
ORG = ["Sunrise Study"]
[patterns]
RECORD = ['bed (?P<value>\\d+[A-Z])']
"""
NOTE = (
    "Dr. Foley set a Foley catheter on 03/04/2024, bed 7C, Sunrise Study; 0912345678 a@example.org "
    "www.example.org A123456789"
)


@pytest.mark.parametrize("part", RELEASED)
def test_every_name_argument_flag_route_and_setting_is_still_offered(part):
    now = getattr(surface, part)()
    for name, arguments in RELEASED[part].items():
        assert name in now
        for argument, then in arguments.items():
            own = now[name][argument]
            if then.get("required") and not own["required"]:  # which breaks no caller
                own = {key: value for key, value in own.items() if key in then} | {"required": True}
            assert own.items() >= then.items(), f"{name}: {argument}"
        added = [own for argument, own in now[name].items() if argument not in arguments]
        assert not any(own.get("required") for own in added), name


def called(function, *arguments):
    """A pickle that calls a function of `seqloom.runtime.loading`, as a model's does."""
    return b"cseqloom.runtime.loading\n%s\n%sR" % (function, pickle.dumps(arguments, 3)[2:-1])


def test_a_pickled_model_opens_by_its_folder_or_from_its_files():
    folder, text = surface.STORED / "tag", "we saw Omar Reyes in Oslo"
    model = seqloom.load(folder)
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    for stored in (called(b"reopen", folder, model.info()["fingerprint"], 1, None), called(b"unpack", files, 1, None)):
        assert pickle.loads(stored + b".").predict(text) == model.predict(text)


def test_a_pickled_estimator_opens():
    model = seqloom.load(surface.STORED / "classify")
    state = dict.fromkeys(["preset", "encoder", "vectors", "width", "epochs", "settings", "random_state", "threads"])
    state |= {"classes_": np.array(sorted(model.labels)), "model_": model}
    stored = b"cseqloom.integrations.sklearn\nTextClassifier\n)\x81%sb." % pickle.dumps(state, 3)[2:-1]
    estimator = pickle.loads(stored)
    assert isinstance(estimator, TextClassifier)
    assert list(estimator.predict(["the soup"])) == [model.predict("the soup").label]


def test_a_spacy_pipeline_finds_its_factory_and_its_settings():
    import spacy

    assert entry_points(group="spacy_factories")["seqloom"].load()
    nlp, config = spacy.blank("en"), {"min_score": 0.0, "overwrite": False, "threads": None}
    nlp.add_pipe("seqloom", config=config | {"model": str(surface.STORED / "tag")})
    assert [entity.text for entity in nlp("we saw Omar Reyes in Oslo").ents] == ["Omar Reyes", "Oslo"]


def test_a_policy_with_every_key_means_what_it_did(tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY)
    redactor = seqloom.Redactor(tmp_path / "policy.toml", builtin=False, key=KEY)
    assert redactor.redact(NOTE, patient="17").text == (
        "Dr. [PERSON_umq2kvvmwfrj] set a Foley catheter on 06/08/2023, bed [ID_qkowqt4rpcgl], [PLACE_yrwhyufaxate]; "
        "********** a@example.org [URL_1] D146968427"
    )


def test_format_text_is_a_text_a_line_to_predict_and_one_document_to_redact(command, tmp_path):
    (path := tmp_path / "note.dat").write_text("Dr. Okafor came\nOkafor left\n")
    assert len(command("predict", surface.STORED / "tag", path, "--format=text")[1].splitlines()) == 2
    assert command("redact", path, "--format=text", "--no-builtin")[1] == "Dr. [PERSON_1] came\n[PERSON_1] left\n"
    assert command("redact", path, "--format=lines", "--no-builtin")[1] == "Dr. [PERSON_1] came\nOkafor left\n"
