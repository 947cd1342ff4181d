import json
from pathlib import Path

import pytest

import seqloom
from tests import samples
from tests.labels.conftest import questions

DOUBTFUL = [
    "Is the fee on my card or my loan?",
    "Tell me about it",
    "A monthly mortgage charge",
    "What about cash abroad?",
]
SURE = [row["text"] for row in questions(100, seed=4)]


def test_doubtful_texts_are_picked_once_however_many_near_copies_there_are(intents):
    copies = [f"{DOUBTFUL[0].upper()} ref {n}{'!' * (n % 5)}" for n in range(3000)]
    chosen = seqloom.select(intents, [{"text": text} for text in [*SURE, "", *copies, *DOUBTFUL]], count=4)
    assert sorted(each.text.lower()[:15] for each in chosen) == sorted(text.lower()[:15] for text in DOUBTFUL)


def test_what_was_trained_on_is_passed_over(intents):
    with pytest.warns(UserWarning, match="Only 1 of the texts"):
        assert [each.text for each in seqloom.select(intents, [*questions(150), {"text": "Hm"}], count=5)] == ["Hm"]
    with pytest.raises(seqloom.InputError, match="no text that is new"):
        seqloom.select(intents, questions(150), count=5, out="a.csv")


@pytest.mark.parametrize("ending", ["xlsx", "csv", "parquet", "jsonl", "json"])
@pytest.mark.parametrize("name", ["intents", "multi_labeller", "tagger"])
def test_the_guesses_are_written_ready_to_train_on(request, name, ending):
    model, texts = request.getfixturevalue(name), [*DOUBTFUL, "we saw Ada in Oslo and soup", "the goal and 台北"]
    Path("inbox.csv").write_text(
        "id,text,Label\n" + "".join(f"0{at},{text},old\n" for at, text in enumerate(texts)), "utf-8"
    )
    chosen = seqloom.select(model, "inbox.csv", count=6, out=f"next.{ending}")
    if ending == "json":
        assert [each["data"]["id"] for each in json.loads(Path("next.json").read_bytes())] == [
            each.id for each in chosen
        ]
    else:
        scores = model.evaluate(f"next.{ending}")
        assert (scores.examples, scores.mistakes) == (6, [])
    assert ending != "csv" or Path("next.csv").read_text("utf-8").startswith("id,text,earlier Label,label,score")


def test_the_command_prints_what_predict_would(command, tagger, word_tagger, character_model, models):
    samples.write_rows(Path("a.jsonl"), samples.entity_rows(40, seed=7))
    status, printed, _ = command("select", models / "tagger", "a.jsonl", "--count=3")
    rows = list(map(json.loads, printed.splitlines()))
    assert (status, rows) == (0, [each.to_dict() for each in tagger.predict([row["text"] for row in rows])])
    assert len(rows) == 3
    for model, message in ((word_tagger, "cannot hold a tag for each word"), (character_model, "needs no labels")):
        with pytest.raises(seqloom.InputError, match=message):
            seqloom.select(model, "a.jsonl", count=3, out="b.csv")
