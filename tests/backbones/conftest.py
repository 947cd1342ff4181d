"""A tiny model of each family, with random weights and the kind of tokenizer that the family has."""

from functools import cache

import pytest
import torch
import transformers
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer
from tokenizers.processors import RobertaProcessing, TemplateProcessing

import seqloom
from tests import samples

TEXTS = [row["text"] for row in samples.entity_rows(60) + samples.class_rows(60)]
TINY = {"width": 16, "window": 32, "batch_tokens": 150, "learning_rate": 0.02, "threads": 1, "quiet": True}
TUNED = TINY | {"backbone_learning_rate": 0.005, "epochs": 2}
_SIZES = {"hidden_size": 16, "intermediate_size": 24, "num_attention_heads": 2, "num_hidden_layers": 3}
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def _word_pieces():
    characters = sorted(set("".join(TEXTS).lower() + "word.!'") - {" "})
    whole = [word for word in (*samples.FILLER, "ada", "new", "york", "soup", "goal", "zero") if len(word) > 2]
    pieces = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *characters, *(f"##{each}" for each in characters), *whole]
    return BertWordPieceTokenizer({piece: index for index, piece in enumerate(pieces)})


def _byte_pieces():
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(TEXTS, vocab_size=330, special_tokens=_SPECIAL, show_progress=False)
    tokenizer.post_processor = RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return tokenizer


def _sentence_pieces():
    pieces = [*_SPECIAL, "▁", *sorted(set("".join(TEXTS) + "Word") - {" "}), "▁台北", "小明", "▁Ada", "▁the"]
    tokenizer = SentencePieceUnigramTokenizer([(piece, -1.0) for piece in pieces])
    tokenizer.model = type(tokenizer.model)([(piece, -1.0) for piece in pieces], 3)
    tokenizer.post_processor = TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    return tokenizer


FAMILIES = {
    "bert": (_word_pieces, _SIZES),
    "distilbert": (_word_pieces, {"dim": 16, "hidden_dim": 24, "n_heads": 2, "n_layers": 3}),
    "roberta": (_byte_pieces, _SIZES),
    "xlm-roberta": (_sentence_pieces, _SIZES),
    "mpnet": (_word_pieces, _SIZES),
}


@torch.no_grad()
def write_backbone(family, folder):
    """Saved with a head, as most on the hub are."""
    torch.manual_seed(0)
    tokenizer, sizes = FAMILIES[family][0](), FAMILIES[family][1]
    config = transformers.AutoConfig.for_model(
        family, vocab_size=tokenizer.get_vocab_size(), max_position_embeddings=200, pad_token_id=1, **sizes
    )
    model = transformers.AutoModelForMaskedLM.from_config(config)
    for name, weight in model.named_parameters():  # so that no bias or scale can be left out unnoticed
        weight.add_(torch.randn_like(weight) * (1 if "word_embeddings" in name else 0.15))
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    return cache(lambda family="bert": write_backbone(family, tmp_path_factory.mktemp("backbones") / family))


@pytest.fixture(scope="session")
def tuned_tagger(backbone, models):
    rows = [row | {"document": str(at // 5)} for at, row in enumerate(samples.entity_rows(300))]
    return seqloom.train("tag", rows, backbone=backbone(), int8=True, out=models / "tuned", **TUNED)


@pytest.fixture(scope="session")
def frozen_classifier(backbone):
    return seqloom.train(
        "classify", samples.class_rows(200), backbone=backbone("roberta"), freeze=True, epochs=3, **TINY
    )
