import gzip
import json

import pytest

from seqloom import InputError
from seqloom.data.corpus import labels_of, load_corpus
from seqloom.data.files import Reading
from seqloom.data.sources import read_file

COLUMNS = "Ada B-PER\nReyes I-PER\nsaw O\n#oslo B-LOC\n\n# O\n台北 B-LOC\n"
ENTITIES = [[("Ada Reyes", "PER"), ("#oslo", "LOC")], [("台北", "LOC")]]
TABLE = 'text,label\n"good, very",01\n"two\nlines",NA\n不好,None\n'
CLASSES = [("good, very", "01"), ("two\nlines", "NA"), ("不好", "None")]


@pytest.fixture
def read(tmp_path):
    def read(name, content, task, **reading):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_corpus(tmp_path / name, Reading(**reading), task)

    return read


def marked(corpus):
    return [[(each.text[start:end], label) for start, end, label in each.spans] for each in corpus.examples]


@pytest.mark.parametrize(
    "content",
    [
        COLUMNS,
        COLUMNS.rstrip(),
        "\ufeff" + COLUMNS.replace("\n", "\r\n"),
        COLUMNS.replace(" ", "\t").replace("\n\n", "\n\t\n"),
        COLUMNS.replace(" ", "   ").replace("\n", " \n"),
        COLUMNS.replace(" ", " NN "),
        "\n\n-DOCSTART- O\n\n" + COLUMNS.replace("\n\n", "\n\n\n-DOCSTART- O\n"),
        "token tag\n" + COLUMNS,
        "# sent_id = 1\n" + COLUMNS,
    ],
)
def test_column_files_as_people_save_them(read, content):
    assert marked(read("a.txt", content, "tag")) == ENTITIES


def test_gzip_and_other_encodings(read):
    assert marked(read("a.conll.gz", gzip.compress(COLUMNS.encode()), "tag")) == ENTITIES
    assert marked(read("a.conll", COLUMNS.encode("cp950"), "tag", encoding="cp950")) == ENTITIES


def test_blank_words_keep_their_place(read):
    corpus = read("a.txt", "a\tO\n\tB-X\nb\tI-X\n\u3000\tO\n", "tag")
    assert corpus.examples[0].word_strings() == ["a", "", "b", "\u3000"]
    assert marked(corpus) == [[("b", "X")]]


def test_conllu_uses_its_text_and_skips_ranges_and_empty_nodes(read):
    rows = ["1-2 Don't _ _ _", "1 Do do AUX VB", "2 n't not PART RB", "2.1 x x X X", "3 go go VERB VB"]
    body = "".join("\t".join([*row.split(), *"_____"]) + "\n" for row in rows)
    content = "# newdoc id = d\n# newpar\n# sent_id = s\n# text = Don't  go\n" + body
    corpus = read("a.conllu", content, "tag")
    [example] = corpus.examples
    assert (example.text, example.id, example.document, corpus.per_word) == ("Don't  go", "s", "d", True)
    assert marked(corpus) == [[("Do", "AUX"), ("n't", "PART"), ("go", "VERB")]]
    assert labels_of(read("a.conllu", content, "tag", label_column="xpos").examples[0]) == ("VB", "RB", "VB")


def test_universal_ner_with_ragged_rows(read):
    corpus = read("a.iob2", "# text = 去台北#\n1\t去\tO\n2\t台北\tB-LOC\t-\tsomeone\n3\t#\tO\n", "tag")
    assert (corpus.examples[0].text, marked(corpus)) == ("去台北#", [[("台北", "LOC")]])


def test_a_tag_column_can_be_chosen(read):
    assert marked(read("a.txt", "We PRP O\nrun VB O\n", "tag", label_column="2")) == [[("We", "PRP"), ("run", "VB")]]


@pytest.mark.parametrize(
    "row",
    [
        {"text": "😀 New York", "spans": [{"start": 2, "end": 10, "label": "LOC", "text": "New York", "score": 0.5}]},
        {"text": "😀 New York", "spans": [[1, 10, "LOC"]]},
        {"text": "😀 New York", "spans": [{"start": 2.0, "end": "10", "label": "LOC"}]},
        {"tokens": ["😀", "New", "York"], "tags": ["O", "B-LOC", "I-LOC"]},
        {"text": "😀New York", "tokens": ["😀", "New", "York"], "ner_tags": ["O", "B-LOC", "I-LOC"]},
    ],
)
def test_json_rows(read, row):
    assert marked(read("a.jsonl", f"\n{json.dumps(row)}", "tag")) == [[("New York", "LOC")]]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "\ufeff" + TABLE.replace(",label\n", ",label\r\n").rstrip(),
        'Review\n\nTEXT; Label \n"good, very"; 01\n;\n"two\nlines";NA \n不好;None\n\n',
        '標籤\t內容\n01\tgood, very\nNA\t"two\nlines"\nNone\t不好\n',
        TABLE.replace("label", "whatever"),
        TABLE + "no label,\n",
    ],
)
def test_tables_as_people_save_them(read, content):
    assert [(each.text, *each.labels) for each in read("a.csv", content, "classify").examples] == CLASSES


def test_blank_labels_are_counted(read):
    assert "2, the first at" in read("a.csv", TABLE + "x,\ny, \n", "classify").warnings[0]


def test_several_labels(read):
    table = read("a.csv", "text,labels\nx,a| b\ny,\n", "classify", label_separator="|")
    rows = read("a.jsonl", '{"text": "x", "labels": ["a", "b"]}\n{"text": "y", "labels": []}', "classify")
    for corpus in (table, rows):
        assert corpus.multi_label
        assert [example.labels for example in corpus.examples] == [("a", "b"), ()]


def test_every_line_is_a_text_to_predict_on(tmp_path):
    (tmp_path / "a.txt").write_bytes("one\u2028line\r\n\n # last".encode())
    assert [example.text for example in read_file(tmp_path / "a.txt", Reading())] == ["one\u2028line", "", " # last"]


@pytest.mark.parametrize(
    ("name", "content", "task", "message"),
    [
        ("a.txt", "", "tag", r"a\.txt: empty"),
        ("a.csv", "text,label\n", "classify", r"a\.csv: empty"),
        ("a.txt", "a O\nb\n", "tag", r"a\.txt:2: found 1 column, expected 2\. Is the tag missing"),
        ("a.txt", "a O\nNew York B-LOC\n", "tag", r"a\.txt:2: found 3 columns"),
        ("a.txt", "a O\nb B-X\n\nc O\nd 0\n", "tag", r"a\.txt:4: word 2 .* '0'"),
        ("a.txt", ("a O\n" * 5000 + "台 O\n").encode("cp950"), "tag", r"a\.txt:5001: .*cp950.*gb18030"),
        ("a.txt.gz", gzip.compress(b"a O\n" * 99)[:-9], "tag", "not a whole gzip file"),
        ("a.txt.gz", "a O\n", "tag", "not a whole gzip file"),
        ("a.csv", TABLE, "tag", "Did you mean 'classify'"),
        ("a.csv", "good,1\nbad,0\n", "classify", r"a\.csv:1: found no header.*--text-column"),
        ("a.csv", TABLE + "one, two,x\n", "classify", r"a\.csv:6: found 3 cells"),
        ("a.csv", TABLE + '"open,x\nmore,y\n', "classify", r"a\.csv:6: broken quoting"),
        ("a.csv", "text,label,text\na,b,c\n", "classify", r"a\.csv:1: two columns are called 'text'"),
        ("a.jsonl", '{"text": "a", "label": "x"}\n{"text": ', "classify", r"a\.jsonl:2: not valid JSON"),
        ("a.jsonl", "[" * 100_000, "classify", r"a\.jsonl:1: not valid JSON"),
        ("a.jsonl", '[{"text": "a"}]', "classify", "found list, expected an object"),
        ("a.jsonl", '{"text": 5, "label": "x"}', "classify", "'text' holds int"),
        ("a.jsonl", '{"text": "a"}', "classify", "no 'label'"),
        ("a.jsonl", '{"text": "a"}', "tag", "no 'spans' or 'tags'"),
        ("a.jsonl", '{"text": "a", "spans": [[0, 2, "X"]]}', "tag", "from 0 to 2 covers no word"),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 0}]}', "tag", "cannot read the span"),
        (
            "a.jsonl",
            '{"text": "ab", "spans": [{"start": 0, "end": 1, "label": "X", "text": "b"}]}',
            "tag",
            "covers 'a'",
        ),
        ("a.jsonl", '{"tokens": ["a", "b"], "tags": ["O"]}', "tag", "1 tags for 2 tokens"),
        ("a.jsonl", '{"tokens": ["a"], "tags": ["B-X"], "spans": []}', "tag", "disagree"),
        ("a.jsonl", '{"text": "b", "tokens": ["a"], "tags": ["O"]}', "tag", "do not spell the text"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_with_their_place(read, name, content, task, message):
    with pytest.raises(InputError, match=message):
        read(name, content, task)


@pytest.mark.parametrize(
    ("file", "task", "count", "scheme"),
    [
        ("conll2003/dev.txt", "tag", 3250, "IOB1"),
        ("resume-zh/dev.bmes", "tag", 463, "BMES"),
        ("wikigold/train.conll", "tag", 1696, "IO"),
        ("wnut17/train.conll", "tag", 3394, "BIO"),
        ("btc/dev.conll", "tag", 2001, "BIO"),
        ("uner-en-ewt/train.iob2", "tag", 12543, "BIO"),
        ("gum-open/train.conllu.gz", "tag", 3707, "per-word"),
        ("banking77/train.csv", "classify", 10003, None),
        ("chnsenticorp-hotel/train.csv", "classify", 7766, None),
        ("tnews/dev.json", "classify", 10000, None),
    ],
)
def test_public_corpora_have_their_published_sizes(corpora, file, task, count, scheme):
    corpus = load_corpus(corpora / file, Reading(), task)
    assert (len(corpus.examples), corpus.scheme) == (count, scheme)
