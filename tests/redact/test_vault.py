"""No original is lost, and none is left lying about."""

import os
import signal
import sqlite3
from pathlib import Path

import pytest

from seqloom.redact.vault import open_vault
from tests.redact.conftest import KEY

FIRST, SECOND = "note,extra\n0912345678,a@example.org\n", "note,extra\n0987654321,none\n"


@pytest.fixture
def two_files(redact):
    Path("a.csv").write_text(FIRST)
    Path("b.csv").write_text(SECOND)
    assert redact("a.csv", "--text-column=note", "--text-column=extra", "--out=a2.csv", "--vault=v")[0] == 0
    assert redact("b.csv", "--text-column=note", "--out=b2.csv", "--vault=v")[0] == 0


def test_a_second_job_is_refused_and_leaves_the_firsts_vault_alone(redact):
    with open_vault(Path("v"), KEY.encode(), to_write=True) as first:
        status, printed, messages = redact("--text", "0912345678", "--vault=v")
        assert (status, printed, "another command is using" in messages) == (2, "", True)
        first.put("here", ["row"], "[PHONE_1]", "original")
        first.commit()
    with open_vault(Path("v"), KEY.encode(), to_write=False) as again:
        assert again.get("here", ["row"], "[PHONE_1]") == "original"


def test_each_file_is_restored_as_it_was_read(two_files, command):
    assert [command("restore", name, "--vault=v")[1] for name in ("a2.csv", "b2.csv")] == [FIRST, SECOND]


def test_a_file_that_matches_no_reading_needs_its_flags(two_files, command):
    Path("a2.csv").write_text("note,extra,id\n[PHONE_1],[EMAIL_1],7\n")
    status, printed, messages = command("restore", "a2.csv", "--vault=v")
    assert (status, printed, "--text-column" in messages) == (2, "", True)


def test_files_of_several_kinds_in_one_job_each_keep_their_flags(redact, command):
    Path("a.csv").write_text(FIRST)
    Path("b.tsv").write_text(SECOND.replace(",", "\t"))
    assert redact("a.csv", "b.tsv", "--text-column=extra", "--out=out", "--vault=v")[0] == 0
    assert command("restore", "out/a.csv", "--vault=v")[1] == FIRST


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM about WHERE name = 'salt'",
        "UPDATE about SET value = 7 WHERE name = 'check'",
        "UPDATE about SET value = '{' WHERE name = 'reading'",
        "UPDATE entries SET sealed = NULL",
    ],
)
def test_damage_is_named(two_files, command, damage):
    with sqlite3.connect("v") as database:
        database.execute(damage)
    status, printed, messages = command("restore", "b2.csv", "--vault=v")
    assert (status, printed, "damaged" in messages) == (2, "", True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal to catch")
def test_sigterm_leaves_no_originals_behind(two_files, run):
    before = sorted(Path().iterdir())
    stop = (
        "import os, signal; from seqloom.redact.vault import Vault\n"
        "Vault.check_none_missing = lambda _: os.kill(os.getpid(), signal.SIGTERM)"
    )
    assert run("restore", "b2.csv", "--vault=v", "--out=back.csv", before=stop).returncode == -signal.SIGTERM
    assert sorted(Path().iterdir()) == before
