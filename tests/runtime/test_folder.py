import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

import seqloom
from seqloom import InputError
from seqloom.io.staging import staged
from seqloom.runtime.folder import Folder
from tests.samples import folder_bytes

FILES = ["encoder.onnx", "manifest.json", "pieces-0.json", "weights.safetensors"]


@pytest.fixture
def copy(tagger, tmp_path):
    tagger.save(tmp_path / "copy")
    return tmp_path / "copy"


def test_a_folder_stands_alone_and_names_no_path(copy, tagger, vectors_folder):
    assert sorted(folder_bytes(copy)) == FILES
    assert seqloom.load(copy, threads=1).predict("Ada in Oslo") == tagger.predict("Ada in Oslo")
    for content in folder_bytes(copy).values():
        assert str(vectors_folder.parent).encode() not in content
        assert b"site-packages" not in content


def test_mapped_tensors_are_what_the_library_reads(copy):
    np.testing.assert_equal(Folder(copy).tensors, load_file(copy / "weights.safetensors"))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["cut", "flipped", "lost"])
def test_any_damage_is_named(copy, name, harm):
    content = bytearray((copy / name).read_bytes())
    content[content.index(b"LOC") if name == "manifest.json" else len(content) // 2] ^= 1
    (copy / name).unlink()
    if harm != "lost":
        (copy / name).write_bytes(content if harm == "flipped" else content[:40])
    with pytest.raises(InputError, match=name):
        seqloom.load(copy)


def test_a_newer_format_asks_for_an_upgrade(copy):
    (copy / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        seqloom.load(copy)


def test_a_model_is_replaced_only_when_asked(copy, classifier):
    with pytest.raises(InputError, match="overwrite=True"):
        classifier.save(copy)
    classifier.save(copy, overwrite=True)
    assert seqloom.load(copy).task == "classify"
    assert list(copy.parent.iterdir()) == [copy]


def test_other_files_and_the_input_are_never_replaced(copy, classifier):
    (copy / "notes.txt").write_text("mine")
    before = folder_bytes(copy)
    with pytest.raises(InputError, match=r"notes\.txt"):
        classifier.save(copy, overwrite=True)
    with pytest.raises(InputError, match="the input"):
        seqloom.train("tag", copy / "notes.txt", out=copy, overwrite=True)
    assert folder_bytes(copy) == before


def test_a_second_writer_is_turned_away(classifier, tmp_path):
    with staged(tmp_path / "out", overwrite=False, owns=bool) as stage:
        with pytest.raises(InputError, match="another process"):
            classifier.save(tmp_path / "out")
        assert stage.partial.is_dir()


def test_a_kill_between_the_two_renames_loses_no_model(copy, classifier):
    before = folder_bytes(copy)
    shutil.move(copy, copy.with_name("copy.partial") / "replaced")
    with pytest.raises(InputError, match="already exists"):
        classifier.save(copy)
    assert folder_bytes(copy) == before
