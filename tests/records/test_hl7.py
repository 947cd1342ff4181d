from base64 import b64decode, b64encode
from datetime import datetime
from pathlib import Path

import hl7
import pytest

from tests.records.conftest import FIRST, LAST, NAME, cleaned, holds

HEADER = "MSH|^~\\&|LAB|NORTHGATE|||20240305101500||ORU^R01|MSG7781|P|2.5.1"
PATIENT = f"PID|1||88412907^^^NG^MR||{LAST}^{FIRST}||19710203|F|||9 Larch Row^^Tinsley^OH^44107||^PRN^PH^^^216^5550143"
RESULT = "OBX|1|NM|2160-0^Creatinine^LN||1.4|mg/dL|0.6-1.2|H|||F|||20240309"


def message(*segments, end="\r"):
    return end.join([HEADER, PATIENT, *segments]) + end


def parsed(path):
    return hl7.parse(Path(path).read_bytes().decode("utf-8-sig").replace("\r\n", "\r").replace("\n", "\r"))


@pytest.mark.parametrize(("name", "end"), [("a.hl7", "\r"), ("a.txt", "\r\n"), ("a.dat", "\n")])
def test_fields_go_and_results_stay(name, end):
    note = f"NTE|1||{LAST.lower()} of Tinsley, chart 88412907, b. 02031971, call 2165550143"
    out = cleaned(name, message(RESULT, note, end=end))
    values = (FIRST, LAST, "88412907", "0203", "Larch", "Tinsley", "44107", "5550143", "NORTHGATE", "MSG7781", "0305")
    assert [value for value in values if holds(out, value)] == []
    assert str(parsed(out).segment("OBX")) == RESULT.replace("20240309", "2024")
    assert (parsed(out)["PID.F7"], parsed(out)["PID.F11.R1.C4"], parsed(out)["MSH.F7"]) == ("1971", "OH", "2024")
    assert out.read_bytes().count(end.encode()) == 4


def test_its_own_delimiters_and_escapes():
    text = message("NTE|1||Seen by Quarr\\X69\\ngton\\.br\\Na \\T\\ K \\F\\ normal").translate(
        str.maketrans("|^\\", "#$!")
    )
    written = cleaned("a.hl7", text).read_text()
    assert "NTE#1##Seen by [PERSON_1]!.br!Na !T! K !F! normal" in written


def test_a_name_across_the_lines_of_a_report_and_in_a_z_segment():
    lines = ["OBX|1|TX|X^Report||Discussed with Dr. Ignatius", "OBX|2|TX|X^Report||Pellworth today."]
    out = cleaned(
        "a.hl7", message(*lines, f"ZPX|1|{LAST}^{FIRST}|20240305|SSN 219-09-9999"), deny=["Ignatius Pellworth"]
    )
    assert [value for value in ("Ignatius", "Pellworth", LAST, "0305", "9999") if holds(out, value)] == []
    assert (len(parsed(out)), holds(out, "today.")) == (5, True)


def test_a_batch_keeps_its_patients_joined_and_their_intervals():
    other = message(RESULT).replace("88412907", "55120034")
    out = cleaned("a.hl7", f"FHS|^~\\&\rBHS|^~\\&\r{message(RESULT) * 2}{other}BTS|3\rFTS|1\r", policy="research")
    [batch] = hl7.parse_file(out.read_bytes().decode())
    ids, days = [each["PID.F3"] for each in batch], [datetime.strptime(each["OBX.F14"], "%Y%m%d") for each in batch]
    assert (ids[0] == ids[1] != ids[2], days[0] == days[1] != days[2]) == (True, True)
    assert [
        (day - datetime.strptime(each["MSH.F7"][:8], "%Y%m%d")).days for day, each in zip(days, batch, strict=True)
    ] == [4] * 3


def test_attachments_are_redacted_or_emptied():
    def attached(kind, content):
        return f"OBX|1|ED|X^Letter||^{kind}^Base64^{b64encode(content).decode()}"

    out = cleaned(
        "a.hl7",
        message(attached("TEXT^plain", f"Dear {NAME},".encode()), attached("IMAGE^PNG", b"\x89PNG" + NAME.encode())),
    )
    contents = [b64decode(str(each[5]).split("^")[4]) for each in parsed(out).segments("OBX")]
    assert (contents, "image/png (1)" in cleaned.warnings) == ([b"Dear [PERSON_1],", b""], True)


def test_big5_as_the_header_states():
    text = f"{HEADER}||||||BIG-5\rPID|1||88412907||許功蓋\rNTE|1||許功蓋今日出院\r"
    assert cleaned("a.hl7", text.encode("cp950")).read_bytes().decode("cp950").endswith("[PERSON_1]今日出院\r")


def test_format_text_reads_it_as_plain_text():
    assert holds(cleaned("a.hl7", message(), format="text"), "ORU^R01|MSG7781")


def test_from_a_pipe_and_back(run):
    printed = run("redact", "--no-builtin", "--vault=v", stdin=message(end="\n") * 2).stdout
    assert (printed.count("[PERSON_1]^[PERSON_1]"), LAST in printed) == (2, False)
    assert run("restore", "--vault=v", stdin=printed).stdout == message(end="\n") * 2
