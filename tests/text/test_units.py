import json
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom.text.runs import Stretches
from seqloom.text.tokens import locate_words
from seqloom.text.units import END, UNKNOWN, Words, make_units
from seqloom.training.settings import Settings
from seqloom.training.tasks.vocabulary import learn_units
from tests import samples

BLOCKS = [f"{text} 我們去學校。\n" for text in samples.sentences(50)]
KINDS = [{"unit": "char"}, {"unit": "subword", "vocabulary": 50}]
KINDS += [{"unit": "word", "segmenter": name} for name in ("jieba", "spaces", "none")]
TEXTS = st.lists(st.sampled_from([*"ab 1.'，。\t\r\n\ud800", "n't", "red", " don", "<unk>", "學校", "今天"])).map(
    "".join
)


@pytest.fixture(scope="module", params=KINDS, ids=lambda kind: "-".join(map(str, kind.values())))
def kind(request):
    return Settings.for_task("lm", request.param)


@pytest.fixture(scope="module")
def units(kind):
    return learn_units(BLOCKS, kind)


@given(text=TEXTS)
def test_units_spell_the_text_and_every_line_break_is_one_end(units, text):
    found = units.split(text)
    assert locate_words(text, found) is not None
    assert isinstance(units, Words) or "".join(found) == text
    assert (units.ids(found) == END).sum() == text.replace("\r\n", "\n").replace("\r", "\n").count("\n")


@given(text=TEXTS, more=TEXTS)
def test_what_is_settled_does_not_depend_on_what_follows(units, text, more):
    cut = units.settled(text)
    assert units.split(text[:cut]) + units.split(text[cut:] + more) == units.split(text + more)


def test_units_are_the_same_each_time_and_after_saving(kind, units):
    assert learn_units(BLOCKS, kind).to_file() == units.to_file()
    loaded = make_units(kind.unit, kind.segmenter, **json.loads(units.to_file()))
    assert loaded.split(BLOCKS[0]) == units.split(BLOCKS[0])
    assert UNKNOWN not in loaded.ids(loaded.split(BLOCKS[0]))
    assert loaded.ids(loaded.split("Ω")).tolist() == [UNKNOWN]


@pytest.mark.parametrize("unit", ["char", "word", "subword"])
def test_the_vocabulary_keeps_to_its_limit(unit):
    assert len(learn_units(BLOCKS, Settings.for_task("lm", {"unit": unit, "vocabulary": 9}))) == 9


@pytest.mark.parametrize(
    ("segmenter", "text", "words"),
    [
        ("jieba", "我今天去學校", "我 今天 去 學校"),
        ("jieba", "我在臺灣大學讀BERT，don't", "我 在 臺灣大學 讀 BERT ， do n't"),
        ("none", "去學校 <unk> u.s.", "去 學 校 <unk> u . s ."),
        ("spaces", " 去學校 <unk> u.s. ", "去學校 <unk> u.s."),
    ],
)
def test_words(segmenter, text, words):
    assert Words(segmenter=segmenter).split(text) == words.split()


@pytest.mark.parametrize(
    "text",
    [
        "She said, \"I don't know\" (twice), and he'd paid $3.50 for 1,000 e-mails at 5:30.",
        "我今天去學校，用Python寫作業。",
        "“Well,” the dogs' owner said: 40% o'er the U.S. and/or \"more\"!\nNext line",
    ],
)
def test_words_are_written_back_as_a_person_wrote_them(text):
    units, written = Words(segmenter="jieba"), ""
    for word in units.split(text):
        written += units.write(written, word)
    assert written == text


@given(st.lists(st.integers(0, 40), min_size=1), st.integers(1, 12), st.integers(1, 60), st.booleans())
def test_stretches_read_each_run_once_and_in_order(lengths, time, budget, shuffled):
    bounds, read = np.cumsum([0, *lengths]), []
    for stretch in Stretches(bounds, time=time, budget=budget, random=np.random.default_rng(0) if shuffled else None):
        assert stretch.mask.size <= max(budget, time)
        if stretch.fresh:
            read += [[] for _ in stretch.mask]
        for run, positions, mask in zip(read[-len(stretch.mask) :], stretch.positions, stretch.mask, strict=True):
            run += positions[mask].tolist()
    assert sorted(read) == [list(range(start, end)) for start, end in pairwise(bounds) if end > start]
