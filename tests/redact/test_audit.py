import json
from pathlib import Path

import pytest

from seqloom import InputError, Redactor
from tests import samples

ROWS = [
    {"text": "<b>Ada</b> at 0912345678", "spans": [[3, 6, "PERSON"], [14, 24, "PHONE"]]},
    {"text": "on March 5, 2024 in Texas, 45", "spans": [[3, 16, "DATE"], [20, 25, "GPE"], [27, 29, "AGE"]]},
    {"text": "Dr. Ada Lim", "spans": [[4, 11, "medic"]]},
    {"text": "lot 1234567", "spans": []},
]


def test_counts_match_a_tally_by_hand(by_form):
    audit = by_form.audit(ROWS)
    counts = {kind: (rate.count, rate.total) for kind, rate in audit.by_kind.items()}
    assert counts == {"PERSON": (0, 1), "PHONE": (1, 1), "DATE": (1, 1), "medic": (0, 1)}
    rates = audit.removed, audit.notes_leaking, audit.collateral, audit.clean_altered
    assert [(rate.count, rate.total) for rate in rates] == [(2, 4), (2, 3), (7, 20), (1, 1)]
    assert (audit.needless, audit.advised) == ({"DEVICE": 1}, None)
    assert [leak["place"] for leak in audit.leaks] == ["row 1", "row 3"]


def test_no_leak_in_a_few_notes_is_no_proof(by_form):
    removed = by_form.audit([{"text": "0912345678", "spans": [[0, 10, "PHONE"]]}] * 10).removed
    assert (removed.share, round(removed.low, 4)) == (1, 0.7225)  # Wilson's limit for 10 of 10


def test_leaks_that_come_together_widen_the_interval(by_form):
    def note(word):
        return {"text": f"{word}; " * 20, "spans": [[at, at + 10, "ID"] for at in range(0, 240, 12)]}

    removed = by_form.audit([note("0912345678"), note("abcdefghij")] * 5).removed
    assert removed.low <= 0.2 < 0.8 <= removed.high  # 200 independent ones would give 0.43 to 0.57


def test_the_advised_threshold_does_what_it_says(tagger):
    rows = [
        {"text": f"we saw {name} today", "spans": [[7, 7 + len(name), "PER"]]} for name in ("Ada", "Omar", "Wei", "Zed")
    ]
    audit = Redactor(model=tagger, builtin=False, threshold=0.999).audit(rows, target_recall=0.75)
    again = Redactor(model=tagger, builtin=False, threshold=audit.advised.threshold).audit(rows)
    assert audit.removed.share < 0.75 <= again.removed.share == audit.advised.removed


def test_the_page_is_private_and_the_only_place_for_texts(command):
    data = samples.write_rows(Path("notes.jsonl"), ROWS)
    status, printed, messages = command("audit", data, "--no-builtin", "--out", "a.html")
    page = Path("a.html").read_text(encoding="utf-8")
    assert (status, Path("a.html").stat().st_mode & 0o777) == (0, 0o600)
    assert '&lt;b&gt;<mark class="leaked" title="PERSON, leaked">Ada</mark>&lt;/b&gt;' in page
    assert "no legal certification" in printed
    as_json = command("audit", data, "--no-builtin", "--json")[1]
    assert json.loads(as_json)["removed"]["share"] == 0.5
    assert "Ada" not in printed + messages + as_json


@pytest.mark.parametrize("spans", [[{"start": 0, "end": 3, "label": "X", "text": "Bob"}], [{"text": "Ada"}], "Ada"])
def test_a_bad_label_is_not_quoted(by_form, spans):
    with pytest.raises(InputError, match="row 1") as caught:
        by_form.audit([{"text": "Ada", "spans": spans}])
    assert "Ada" not in str(caught.value)


@pytest.mark.parametrize(
    ("marked", "is_removed"), [("Dr. Okafor", True), ("Dr. Okafor, M.D.", True), ("Dr. Okafor of Ward", False)]
)
def test_a_title_beside_a_removed_name_is_no_leak(by_form, marked, is_removed):
    audit = by_form.audit([{"text": f"{marked} came.", "spans": [[0, len(marked), "PERSON"]]}])
    assert audit.removed.count == is_removed


def test_no_other_threshold_is_advised_where_it_gains_nothing(by_form):
    audit = by_form.audit([{"text": "Call 0912345678", "spans": [[5, 15, "PHONE"]]}], out="a.html")
    assert (audit.advised.threshold, "--threshold" in repr(audit)) == (audit.threshold, False)
    assert f"safe-harbor, at threshold {audit.threshold}" in Path("a.html").read_text()


def test_a_bad_row_ends_in_one_message(run):
    Path("a.jsonl").write_text(
        '{"text": "Ada", "spans": [[0, 3, "PERSON"]]}\n{"text": "b", "spans": [[0, 9, "ID"]]}\n{}'
    )
    result = run("audit", "a.jsonl", "--no-builtin")
    assert (result.returncode, result.stderr.count("\n"), "a.jsonl:2" in result.stderr) == (2, 1, True)
