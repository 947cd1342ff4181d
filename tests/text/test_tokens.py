import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from seqloom.text.features import key, normalise
from seqloom.text.occurrences import Occurrences
from seqloom.text.tokens import LONGEST_TOKEN, join_words, locate_words, tokenize

texts = st.text(st.sampled_from("abNnt's’ .\n\t5５我們们é\u0301😀\u3000\u200b\x00\ud800") | st.characters())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I have flight to New York at 5pm.", "I have flight to New York at 5 pm ."),
        ("我在台北的Apple買了2个iPhone，５０元", "我 在 台 北 的 Apple 買 了 2 个 iPhone ， ５０ 元"),
        ("don't CAN’T Ann's O'Shea it's好", "do n't CA N’T Ann 's O ' Shea it 's 好"),
        ("U.S.-based cafe\u0301 𠮷野", "U . S . - based cafe\u0301 𠮷 野"),
        (" \n\u3000", ""),
    ],
)
def test_known_tokens(text, tokens):
    assert tokenize(text).strings == tokens.split()


@given(texts, st.data())
def test_offsets_are_exact_and_nothing_but_space_is_lost(text, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=3)))
    tokens = tokenize(text, cuts=cuts)
    assert "".join(tokens.strings) == regex.sub(r"\s", "", text)
    assert [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)] == tokens.strings
    assert tokens.starts == sorted(tokens.starts)
    assert not any(start < cut < end for start, end in zip(tokens.starts, tokens.ends, strict=True) for cut in cuts)


LETTER = r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}]]"
IN_UNICODE = regex.compile(
    rf"[nN]['’][tT](?!{LETTER})|{LETTER}{{1,64}}(?<![nN](?=['’][tT](?!{LETTER})))|\d{{1,64}}"
    rf"|['’](?:[sdmSDM]|re|ve|ll|RE|VE|LL)(?!{LETTER})|\S",
    regex.VERSION1,
)
tricky = st.text("nNtT'’sle é字５5.\n\x1c\x85\xa0\u3000\u0301") | texts


@given(tricky)
def test_matching_on_the_outline_gives_what_the_rules_give_on_unicode(text):
    assert tokenize(text).strings == IN_UNICODE.findall(text)


@given(st.lists(tricky, max_size=5), st.integers(0, 4), st.data())
def test_many_texts_at_once_have_the_tokens_and_spacing_of_each_alone(some, limit, data):
    cuts = [sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=2))) for text in some]
    found = Occurrences(some, cuts=cuts, limit=limit)
    for index, (text, own) in enumerate(zip(some, cuts, strict=True)):
        alone, here = tokenize(text, cuts=own), found.of_text(index)
        extents = list(zip(alone.starts, alone.ends, strict=True))[: limit or None]
        assert found.extents(index) == extents
        assert found.dropped[index] == len(alone) - len(extents)
        assert [found.forms[form] for form in found.form_at[here]] == [normalise(text[a:b]) for a, b in extents]
        gaps = [text[end:start] for end, (start, _) in zip([0, *alone.ends], extents, strict=False)]
        kinds = ["line break" if regex.search(r"\R", gap) else "space" if gap else "none" for gap in gaps]
        assert found.context_keys()[here, 0].tolist() == [key(7, kind) for kind in kinds]


def test_an_endless_word_is_cut_not_dropped():
    strings = tokenize("a" * 300_000).strings
    assert max(map(len, strings)) == LONGEST_TOKEN
    assert sum(map(len, strings)) == 300_000


@pytest.mark.parametrize(
    ("words", "raw"),
    [
        (["I", "do", "n't", "like", "Ann", "'s", "e-mail", "."], "I don't like Ann's e-mail."),
        (["我", "今天", "去", "IBM", "學校", "。"], "我今天去IBM學校。"),
        (list("1963年任CEO"), "1963年任CEO"),
    ],
)
def test_given_words_give_the_tokens_of_the_raw_text(words, raw):
    assert tokenize(join_words(words)[0]).strings == tokenize(raw).strings


@given(st.lists(texts, max_size=6))
def test_joined_words_lie_where_they_are_said_to(words):
    text, extents = join_words(words)
    assert [text[start:end] for start, end in extents] == words


def test_words_are_located_only_if_they_spell_the_text():
    assert locate_words(" do n't  go", ["do", "n't", "go"]) == ((1, 3), (4, 7), (9, 11))
    assert locate_words("del mar", ["de", "el", "mar"]) is None
    assert locate_words("go home", ["go"]) is None
