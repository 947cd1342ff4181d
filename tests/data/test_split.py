from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from seqloom.data.example import Example
from seqloom.data.split import hold_out


def labelled(pairs):
    return [Example(text, labels=tuple(labels)) for text, labels in pairs]


@given(st.lists(st.tuples(st.text("aAb ", max_size=4), st.sets(st.sampled_from("uvwxyz"), max_size=2))), st.integers())
def test_every_label_stays_in_train_and_copies_stay_together(pairs, seed):
    examples = labelled(pairs)
    train, dev = hold_out(examples, share=0.3, seed=seed)
    assert Counter(map(id, train + dev)) == Counter(map(id, examples))
    assert {label for each in train for label in each.labels} == {label for _, labels in pairs for label in labels}
    assert not {each.text.lower().strip() for each in train} & {each.text.lower().strip() for each in dev}


def test_a_sorted_file_gives_each_class_its_share():
    labels = "a" * 700 + "b" * 280 + "c" * 20 + "d"
    _, dev = hold_out(labelled((str(number), label) for number, label in enumerate(labels)), share=0.1, seed=0)
    assert Counter(each.labels[0] for each in dev) == {"a": 70, "b": 28, "c": 2}
