"""Pretrained vectors frozen, trained too, and alone."""

import numpy as np
import pytest
import torch

import seqloom
from seqloom import TrainingWarning
from seqloom.runtime.folder import Folder
from seqloom.training.tasks.labelled import LabelledTask
from seqloom.vectors.choice import load_source
from tests import samples
from tests.samples import QUICK
from tests.training.test_runs import interrupt_at

KINDS = {"food": ["soup", "rice", "ice cream", "餃子", "包子"], "sport": ["golf", "judo", "ice hockey", "籃球", "棒球"]}
UNSEEN = {"food": ["stew", "hot dog", "炒飯"], "sport": ["polo", "high jump", "游泳"]}
ALONE = QUICK | {"word_features": False, "ngrams": False}


def rows(kinds):
    return [{"text": f"{word} {end}", "label": kind} for kind in kinds for word in kinds[kind] for end in ("we", "saw")]


@pytest.fixture(scope="module")
def vector_file(tmp_path_factory):
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("words") / "words.txt"
    lines = [
        f"{word} {' '.join(map(str, centre + random.normal(scale=0.1, size=6)))}\n"
        for centre, words in zip(
            np.eye(6)[:3], [*(KINDS[kind] + UNSEEN[kind] for kind in KINDS), ["we", "saw"]], strict=True
        )
        for word in words
    ]
    path.write_text("".join(lines), encoding="utf-8")
    return path


def changed_rows(folder, source):
    saved, original = Folder(folder).table("pretrained.0"), load_source(str(source), width=256, limit=1000).table
    return int(((saved.codes != original.codes).any(axis=1) | (saved.scales != original.scales)).sum())


def test_frozen_vectors_alone_carry_over_to_words_and_phrases_unseen_in_training(vector_file, tmp_path):
    model = seqloom.train("classify", rows(KINDS), dev=rows(KINDS), out=tmp_path, **ALONE | {"vectors": vector_file})
    assert model.evaluate(rows(UNSEEN)).accuracy == 1
    assert model.info()["training"]["coverage"] == 1
    assert changed_rows(tmp_path, vector_file) == 0
    assert not model.to_torch().embedding.features.weight.any()


def test_training_together_moves_just_the_rows_that_were_used_and_resumes(vector_file, tmp_path, monkeypatch):
    settings = ALONE | {"vectors": vector_file, "freeze": False, "frozen_epochs": 1, "dev": rows(KINDS)}
    seqloom.train("classify", rows(KINDS), out=tmp_path / "whole", **settings)
    assert changed_rows(tmp_path / "whole", vector_file) == 12

    interrupt_at(monkeypatch, 70)
    with pytest.raises(KeyboardInterrupt):
        seqloom.train("classify", rows(KINDS), out=tmp_path / "resumed", **settings)
    monkeypatch.undo()
    seqloom.train("classify", rows(KINDS), out=tmp_path / "resumed", resume=True, **settings)
    assert samples.folder_bytes(tmp_path / "resumed") == samples.folder_bytes(tmp_path / "whole")


def test_the_saved_table_holds_what_training_added_to_it(vectors_folder, monkeypatch):
    seen, original = [], LabelledTask._keep_changes

    def watched(task, network):
        positions = np.arange(len(task.dev.tokens.form_at))[None]
        seen.append(task.dev.embed(network, positions))
        original(task, network)
        seen.extend(inputs.embed(network, positions) for inputs in (task.inputs(task.dev.examples), task.dev))

    monkeypatch.setattr(LabelledTask, "_keep_changes", watched)
    settings = QUICK | {"vectors": vectors_folder, "freeze": False, "vector_learning_rate": 0.05, "epochs": 1}
    with pytest.warns(TrainingWarning, match=r"cover only \d\d\.\d% of the words"):
        seqloom.train("tag", samples.entity_rows(100), **settings)
    trained, saved, frozen = seen
    assert torch.dist(saved, trained) < 0.05 * torch.dist(frozen, trained)


def test_vectors_stay_frozen_for_the_first_epochs(vector_file, tmp_path):
    settings = ALONE | {"vectors": vector_file, "freeze": False, "frozen_epochs": 1, "epochs": 1}
    seqloom.train("classify", rows(KINDS), dev=rows(KINDS), out=tmp_path, **settings)
    assert changed_rows(tmp_path, vector_file) == 0


def test_one_hot_knows_the_words_it_saw_and_nothing_of_their_spelling():
    model = seqloom.train("classify", samples.class_rows(100), **QUICK | {"vectors": "onehot", "epochs": 1})
    soup, capital, soups = model.embed("soup Soup soups", layer=0).vectors
    assert soup.any()
    assert (soup == capital).all()
    assert not soups.any()
