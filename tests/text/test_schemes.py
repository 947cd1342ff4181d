import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from seqloom.text.schemes import StrayTagError, recognise_scheme, spans_to_tags, tags_to_runs


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("BIO", "B-A I-A I-A B-A O B-B"),
        ("BIO", "B_A I_A I_A B_A O B_B"),
        ("IOB1", "I-A I-A I-A B-A O I-B"),
        ("BIOES", "B-A I-A E-A S-A O S-B"),
        ("BMES", "B-A M-A E-A S-A O S-B"),
        ("BILOU", "B-A I-A L-A U-A O U-B"),
    ],
)
def test_every_scheme_gives_the_same_entities(scheme, tags):
    assert recognise_scheme([tags.split()]) == scheme
    assert list(tags_to_runs(tags.split())) == [(0, 3, "A"), (3, 4, "A"), (5, 6, "B")]


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("IO", "I-A I-A O I-B"),
        ("IO", "O PERSON PERSON O O"),
        ("BMES", "B M E S"),
        ("per-word", "DT NN -LRB- NN"),
        ("per-word", "N V O N V"),  # in tweets' tag sets, O is a pronoun
    ],
)
def test_tags_without_the_usual_prefixes(scheme, tags):
    assert recognise_scheme([tags.split()]) == scheme


@pytest.mark.parametrize("tags", ["B-A I-A O O 0", "B-A I-A 0 0 0 0"])
def test_a_zero_for_outside_is_not_taken_for_a_label(tags):
    with pytest.raises(StrayTagError, match="0"):
        recognise_scheme([tags.split()])


@given(st.lists(st.sampled_from(["O", *(f"{role}-{kind}" for role in "BIES" for kind in "XY")])))
def test_any_sequence_is_read_as_seqeval_reads_it(tags):
    assert list(tags_to_runs(tags)) == [(first, last + 1, label) for label, first, last in get_entities(tags)]


def test_spans_become_bio_tags_of_the_words_they_touch():
    words = [(0, 3), (4, 8), (9, 12), (13, 14)]
    assert spans_to_tags(words, [(0, 8, "A"), (10, 11, "A")], per_word=False) == ["B-A", "I-A", "B-A", "O"]
