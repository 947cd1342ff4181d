import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqloom.io.reading import Reading
from seqloom.reports.check import survey
from seqloom.text.schemes import illegal_tags, recognise_scheme


def cases(task, data, dev=None, **reading):
    findings = survey(task, data, dev, Reading(**reading), vectors=None)["findings"]
    return {each["kind"]: [(case["place"], case["text"]) for case in each["cases"]] for each in findings}


def labelled(*pairs):
    return [{"text": text, "label": label} for text, label in pairs]


GRAMMARS = {
    "BIO": r"(O- |B(.) (I\2 )*)*",
    "IOB1": r"(O- |I(.) ([IB]\2 )*)*",
    "BIOES": r"(O- |S. |B(.) (I\2 )*E\2 )*",
}


@given(
    st.sampled_from(list(GRAMMARS)), st.lists(st.sampled_from(["O-", "BX", "IX", "EX", "SX", "BY", "IY"]), max_size=5)
)
def test_tags_are_legal_when_their_scheme_s_grammar_matches(scheme, tags):
    written = ["O" if tag == "O-" else "-".join(tag) for tag in tags]
    assert bool(re.fullmatch(GRAMMARS[scheme], "".join(f"{tag} " for tag in tags))) != any(
        True for _ in illegal_tags(written, scheme)
    )


@pytest.mark.parametrize(("scheme", "usual", "slip"), [("BIO", "B-A I-A O", "S-A"), ("IOB1", "I-A I-A O", "O B-A")])
def test_one_slip_does_not_change_the_scheme(scheme, usual, slip):
    assert recognise_scheme([usual.split()] * 5 + [slip.split()]) == scheme


def test_an_illegal_tag_is_shown_at_its_own_line(write):
    path = write("a.conll", "Ada B-PER\nran O\n\nin O\nto O\nOslo I-LOC\nnow O\n")
    assert cases("tag", path) == {"illegal_tags": [(f"{path}:6", "to/O Oslo/I-LOC now/O")]}


def test_spans_that_overlap_or_cut_a_word():
    rows = [
        {"text": "Bank of Oslo", "spans": [[0, 12, "ORG"], [8, 12, "LOC"]]},
        {"text": "Osloites at 5pm", "spans": [[0, 4, "LOC"], [11, 13, "N"]]},
    ]
    assert cases("tag", rows) == {
        "overlap": [("row 1", "'Oslo' (LOC, 8 to 12) and 'Bank of Oslo' (ORG, 0 to 12)")],
        "token_edges": [("row 2", "'Oslo' (LOC, 0 to 4) in 'Osloites'")],
        "padded_span": [("row 2", "' 5'")],
    }


def test_faults_in_labels_and_between_files():
    train = labelled(
        ("a", "pos"), ("b", "neg"), ("a", "neg"), ("b", "neg"), ("c", "Pos"), ("d", "pos|neg"), (" ", "neg")
    )
    assert cases("classify", train, labelled(("b", "neg"), ("e\0", "new"))) == {
        "empty_text": [("row 7", "")],
        "conflict": [("row 3", "'a' has neg, but pos at row 1")],
        "duplicate": [("row 4", "'b', as at row 2")],
        "label_case": [("row 5", "'pos' and 'Pos'")],
        "joined_labels": [("row 6", "'pos|neg'")],
        "absent_label": [("row 2", "'new'")],
        "shared_text": [("row 1", "'b'")],
        "odd_characters": [("row 2", "'e\0'")],
    }


@pytest.mark.parametrize("slip", ["POS", "ｐｏｓ", "pos."])
def test_a_label_that_is_typed_another_way(slip):
    assert cases("classify", labelled(("a", "pos"), ("b", slip))) == {"label_case": [("row 2", f"'pos' and '{slip}'")]}


def test_clean_data_has_no_findings():
    assert cases("classify", labelled(*((f"text {n}", "ab"[n % 2]) for n in range(60)))) == {}


def test_counts_and_lengths():
    report = survey(
        "classify", labelled(*(("a " * n, "xxy"[n % 3]) for n in range(1, 101))), None, Reading(), vectors=None
    )
    assert report["labels"] == {"x": 67, "y": 33}
    assert report["tokens"] == {"total": 5050, "least": 1, "median": 50, "percentile_95": 95, "most": 100}


def test_plain_text():
    line = {"text": "a line that is long enough to be no mere heading"}
    assert cases("lm", [line, {"text": "ACT I"}, {"text": "\ufffd"}], [{"text": "ACT I"}, line]) == {
        "shared_text": [("row 2", f"'{line['text']}'")],
        "odd_characters": [("row 3", "'\ufffd'")],
    }


def test_vector_coverage(vectors_folder):
    report = survey(
        "classify", labelled(("we saw Oslo, 42", "a"), ("台", "b")), None, Reading(), vectors=str(vectors_folder)
    )
    assert report["vectors"] == {"sources": ["tiny-bert"], "coverage": 0.75, "unknown": {"saw": 1}}
    report = survey("classify", labelled(("we saw it", "a")), None, Reading(), vectors=str(vectors_folder))
    assert (report["vectors"]["coverage"], report["findings"][0]["kind"]) == (1 / 3, "little_coverage")
