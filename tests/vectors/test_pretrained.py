import json

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file
from sklearn.decomposition import PCA
from tokenizers import BertWordPieceTokenizer

from seqloom import InputError
from seqloom.text.occurrences import Occurrences
from seqloom.text.tables import PieceTable
from seqloom.vectors.choice import choose_sources
from seqloom.vectors.pretrained import load_table
from tests import samples


@pytest.mark.parametrize(
    ("text", "tables"),
    [
        ("plain English, 42 " * 20 + "字", ["uncased"]),
        ("這是繁體，这是简体。" * 9 + "CEO", ["chinese"]),
        ("病人有 fever 和 cough", ["uncased", "chinese"]),
        ("русский текст", ["cased"]),
        ("12 + 3", []),
    ],
)
def test_the_default_suits_the_script(text, tables):
    assert [name.rsplit("-")[-1] for name in choose_sources("auto", Occurrences([text]))] == tables


def test_a_word_is_the_mean_of_its_pieces_and_an_unknown_one_is_zero(vectors_folder):
    pieces = load_table(str(vectors_folder), width=4)
    oslo, unknown, nothing = pieces.vectors(["Oslo", "zzz", "\x00"])
    np.testing.assert_allclose(oslo, pieces.table[np.array([4, 5])].mean(axis=0), rtol=1e-6)
    assert oslo.all()
    assert not unknown.any()
    assert not nothing.any()


def test_the_table_keeps_the_principal_components(vectors_folder):
    rows = samples.hub_embeddings() - samples.hub_embeddings().mean(axis=0)
    expected = PCA(3).fit_transform(rows / np.linalg.norm(rows, axis=1, keepdims=True))[1:]
    found = load_table(str(vectors_folder), width=3).table[np.arange(1, len(rows))]
    assert all(abs(np.corrcoef(ours, theirs)[0, 1]) > 0.99 for ours, theirs in zip(found.T, expected.T, strict=True))


def test_a_sharded_bfloat16_model_with_only_a_word_list(vectors_folder, tmp_path):
    (tmp_path / "vocab.txt").write_text("\n".join(samples.PIECES), encoding="utf-8")
    save_file({"model.embed_tokens.weight": samples.hub_embeddings().astype(ml_dtypes.bfloat16)}, tmp_path / "two")
    shards = {"lm_head.weight": "one", "model.embed_tokens.weight": "two"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    found, expected = (
        load_table(str(folder), width=2).vectors(["Oslo", "台"]) for folder in (tmp_path, vectors_folder)
    )
    np.testing.assert_allclose(abs(found), abs(expected), atol=0.1)


@pytest.mark.parametrize("source", ["nobody/not-in-the-cache", "./no/such/folder"])
def test_offline_or_mistyped_the_error_names_the_choices(source):
    with pytest.raises(InputError, match=r"another Hugging Face model, or a folder.*vectors='none'"):
        load_table(source, width=4)


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors"])
def test_a_damaged_or_incomplete_folder_is_refused(tmp_path, name):
    folder = samples.write_hub_model(tmp_path / "model")
    (folder / name).write_text("damaged")
    with pytest.raises(InputError, match="cannot read this model"):
        load_table(str(folder), width=4)
    (folder / name).unlink()
    with pytest.raises(InputError, match=name):
        load_table(str(folder), width=4)


@given(
    st.lists(st.text("aAdDoOsSlL1é台'-", min_size=1, max_size=6) | st.sampled_from(["Oslo", "ADA", "\u200b"])),
    st.booleans(),
)
def test_the_short_way_to_a_word_s_pieces_gives_the_tokenizer_s_own(words, lowercase):
    tokenizer = BertWordPieceTokenizer({piece: n for n, piece in enumerate(samples.PIECES)}, lowercase=lowercase)
    counts, rows = PieceTable("", None, tokenizer.to_str()).rows(words)
    expected = [tokenizer.encode(word, add_special_tokens=False).ids for word in words]
    assert (counts.tolist(), rows.tolist()) == (list(map(len, expected)), [row for own in expected for row in own])
