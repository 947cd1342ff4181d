import csv
import json
import tomllib
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from tests.records.conftest import FIRST, LAST, cleaned, holds

HEADER = ["mrn", "first", "Last Name", "admitted", "born", "zip", "age", "glucose", "note"]
ROWS = [
    [88412907, FIRST, LAST, date(2024, 3, 5), date(1971, 2, 3), "44107", 53, 5.4, f"{LAST} (88412907) is well."],
    [88412907, FIRST, LAST, date(2024, 3, 25), date(1971, 2, 3), "44107", 53, 6.1, "No change."],
    [55120034, "Ignatius", "Pellworth", date(2024, 3, 5), date(1925, 6, 7), "03601", 98, 7.5, "ask ignatius"],
]
RULES = """[columns]
mrn = { kind = "RECORD", patient = true }
first = { kind = "PERSON", operator = "drop" }
"last name" = "PERSON"
admitted = { kind = "DATE", operator = "shift" }
born = "DATE"
zip = { kind = "ADDRESS", operator = "zip3" }
age = "AGE"
glucose = "keep"
note = "text"
"""


def write(name):
    rows = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in (HEADER, *ROWS):
            book.active.append(row)
        book.save(name)
    elif name.endswith("parquet"):
        parquet.write_table(pyarrow.Table.from_pylist(rows), name, compression="none")
    elif name.endswith("jsonl"):
        Path(name).write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    else:
        Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in (HEADER, *ROWS)))
    return name


def read(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    lines = path.read_text().splitlines()
    return list(map(json.loads, lines) if path.suffix == ".jsonl" else csv.DictReader(lines))


every_table = pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx", "a.parquet"])


@every_table
def test_each_rule(name, policy):
    out = cleaned(write(name), policy=policy(RULES))
    rows = read(out)
    columns = {key: [str(row[key] or "") for row in rows] for key in rows[0]}
    assert [value for value in (FIRST, LAST, "Ignatius", "88412907") if holds(out, value)] == []
    ids, days = columns.pop("mrn"), list(map(datetime.fromisoformat, columns.pop("admitted")))
    assert (ids[0] == ids[1] != ids[2], (days[1] - days[0]).days, days[0] != days[2]) == (True, 20, True)
    assert columns == {
        "Last Name": ["[PERSON_1]"] * 3,
        "born": ["1971", "1971", ""],
        "zip": ["441", "441", "000"],
        "age": ["53", "53", "90"],
        "glucose": ["5.4", "6.1", "7.5"],
        "note": ["[PERSON_1] ([RECORD_1]) is well.", "No change.", "ask [PERSON_2]"],
    }
    assert name == "a.csv" or {type(row["age"]) for row in rows} == {int}
    assert "1 in 'born'" in cleaned.warnings


@every_table
def test_a_column_with_no_rule_is_an_error(name, policy, redact):
    status, _, messages = redact(
        write(name), "--policy", policy(RULES.replace('glucose = "keep"', "")), "--out", f"b{name}"
    )
    assert (status, "the column 'glucose' has no rule" in messages) == (2, True)


@every_table
def test_the_drafted_policy_quotes_no_value_and_is_enough(name, command):
    status, drafted, _ = command("policy", write(name))
    assert (status, [value for value in (FIRST, LAST, "88412907", "44107") if value in drafted]) == (0, [])
    assert tomllib.loads(drafted)["columns"] == {
        "mrn": {"kind": "RECORD", "patient": True},
        "first": "PERSON",
        "Last Name": "PERSON",
        "admitted": "DATE",
        "born": "DATE",
        "zip": {"kind": "ADDRESS", "operator": "zip3"},
        "age": "AGE",
        "glucose": "keep",
        "note": "text",
    }
    Path("ours.toml").write_text(drafted)
    assert not holds(cleaned(name, policy="ours.toml"), LAST)


def test_a_column_with_no_name_needs_a_rule_only_if_it_holds_something(policy, redact):
    rules = policy('[columns]\nname = "PERSON"')
    assert cleaned("a.csv", f"name,\n{LAST},\n", policy=rules).read_text() == "name,\n[PERSON_1],\n"
    Path("a.csv").write_text(f"name,\n{LAST},{FIRST}\n")
    assert "a.csv:2: the column '2' has no rule" in redact("a.csv", "--policy", rules)[2]


def test_columns_that_look_like_identifiers_are_named():
    cleaned(write("a.csv"))
    assert "identifiers, and went through as they were: 'mrn' (RECORD), 'first' (PERSON)" in cleaned.warnings
    assert "'glucose' (" not in cleaned.warnings


def test_a_pseudonym_is_the_same_in_the_column_and_the_text(policy):
    rules = policy('[kinds]\nRECORD = "pseudonym"\n[columns]\nmrn = "RECORD"\nnote = "text"')
    [row] = read(cleaned("a.csv", "mrn,note\n88412907,chart 88412907\n", policy=rules))
    assert (row["note"], row["mrn"][:4]) == (f"chart {row['mrn']}", "[ID_")


def test_dates_with_the_day_first_are_never_shifted_two_ways(policy, redact):
    Path("a.csv").write_text("mrn,day\n1,03/04/2024\n1,25/04/2024\n")
    rules = '[columns]\nmrn = { kind = "RECORD", patient = true }\nday = { kind = "DATE", operator = "shift" }'
    assert "day_first = true" in redact("a.csv", "--policy", policy(rules))[2]
    rows = read(cleaned("a.csv", policy=policy(f"day_first = true\n{rules}")))
    first, second = (datetime.strptime(row["day"], "%d/%m/%Y") for row in rows)
    assert (second - first).days == 22


def test_nested_json_by_its_paths(policy):
    rules = policy(
        '[columns]\n"patient.name" = { kind = "PERSON", operator = "drop" }\n"patient.sex" = "keep"\nvisits = "text"'
    )
    row = {"patient": {"name": LAST, "sex": "F"}, "visits": [{"note": f"{LAST} is well"}]}
    copy = json.loads(cleaned("a.json", json.dumps(row), policy=rules).read_text())
    assert copy == {"patient": {"sex": "F"}, "visits": [{"note": "[PERSON_1] is well"}]}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('"skip"', "not a rule or a kind"),
        ('{ kind = "PERSON", operator = "zip3" }', "not an operator for PERSON"),
        ("{ patient = true }", "a table such as"),
    ],
)
def test_a_bad_rule(policy, redact, rule, message):
    assert message in redact(write("a.csv"), "--policy", policy(f"[columns]\nmrn = {rule}"))[2]
