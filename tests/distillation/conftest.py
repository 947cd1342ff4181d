"""Tiny BERT models whose weights are set by hand, so that their answers are known."""

from functools import partial

import pytest
import torch
import transformers
from huggingface_hub import cached_assets_path

from tests import samples

TAGS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
# What a tagger says on a word's later pieces, and on the marks inside a word, was never trained.
PIECE_TAGS = {"Ada": 1, "Omar": 1, "Rey": 2, "##es": 3, "Li": 1, "Wei": 2, "Chen": 2, "王": 1, "小": 2, "明": 2}
PIECE_TAGS |= {"Os": 3, "##lo": 1, "New": 3, "York": 4, "台": 3, "北": 4, "广": 3, "州": 4, "U": 3, "S": 1, "-": 1}
PIECE_CLASSES = {"soup": 0, "bread": 0, "餃": 0, "goal": 1, "tennis": 1, "籃": 1, "zero": 2, "naught": 2}
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PIECE_TAGS, *PIECE_CLASSES, *samples.FILLER[:7], "."]
WIDTH = 16


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    own = partial(cached_assets_path, assets_dir=tmp_path / "cache")
    monkeypatch.setattr("seqloom.training.distillation.cache.cached_assets_path", own)
    return tmp_path / "cache"


def _bert(kind, layers=1, **options):
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 1, "num_hidden_layers": layers}
    return kind(transformers.BertConfig(vocab_size=len(PIECES), max_position_embeddings=36, **sizes, **options))


def _saved(model, folder):
    model.save_pretrained(folder)
    vocabulary = {piece: index for index, piece in enumerate(PIECES)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    return folder


@torch.no_grad()
def _lookup(kind, names, answers, default):
    """A model in which each piece's vector is one-hot for its answer."""
    model = _bert(kind, id2label=dict(enumerate(names)))
    for name, weight in model.named_parameters():
        weight.fill_(name.endswith("LayerNorm.weight"))
    model.bert.embeddings.word_embeddings.weight.copy_(torch.eye(WIDTH)[[answers.get(p, default) for p in PIECES]])
    model.classifier.weight.copy_(2 * torch.eye(len(names), WIDTH))
    return model


@pytest.fixture(scope="session")
def hub_tagger(tmp_path_factory):
    model = _lookup(transformers.BertForTokenClassification, TAGS, PIECE_TAGS, 0)
    return _saved(model, tmp_path_factory.mktemp("hub") / "ner")


@pytest.fixture(scope="session")
def hub_classifier(tmp_path_factory):
    model = _lookup(transformers.BertForSequenceClassification, ["FOOD", "SPORT", "LABEL_2"], PIECE_CLASSES, WIDTH - 1)
    attention = model.bert.encoder.layer[0].attention
    with torch.no_grad():  # the first piece takes the mean of all
        for layer in (attention.self.value, attention.output.dense, model.bert.pooler.dense):
            layer.weight.copy_(4 * torch.eye(WIDTH))
        model.classifier.weight.mul_(3)
    return _saved(model, tmp_path_factory.mktemp("hub") / "topics")


@pytest.fixture(scope="session")
def hub_encoder(tmp_path_factory):
    model = _bert(transformers.BertForMaskedLM, layers=3, initializer_range=0.2)
    with torch.no_grad():
        model.bert.embeddings.word_embeddings.weight.mul_(10)
    return _saved(model, tmp_path_factory.mktemp("hub") / "plain")
