import os

import pytest

from seqloom import InputError
from seqloom.io.staging import staged


def stopped(out, identity, **options):
    """A run that keeps something and is interrupted. Gives what it found kept."""
    with pytest.raises(KeyboardInterrupt), staged(out, **{"overwrite": False} | options) as stage:
        stage.begin(identity)
        earlier = (stage.kept / "work").exists()
        (stage.kept / "work").touch()
        raise KeyboardInterrupt
    return earlier


def test_only_the_same_run_goes_on(tmp_path):
    out = tmp_path / "out"
    assert [stopped(out, {"the input": 1}), stopped(out, {"the input": 1}, resume=True)] == [False, True]
    with pytest.raises(InputError, match="the input has changed"):
        stopped(out, {"the input": 2}, resume=True)
    assert not stopped(out, {"the input": 1}, overwrite=True)
    with pytest.raises(InputError, match="unfinished run"), staged(out, overwrite=False) as stage:
        stage.refuse_unfinished()
    with staged(out, overwrite=False, resume=True) as stage:
        stage.path.write_text("whole")
    assert list(tmp_path.iterdir()) == [out]


def test_a_name_in_another_case_is_the_input_if_the_disk_says_so(tmp_path):
    (given := tmp_path / "notes.csv").write_text("mine")
    if not (tmp_path / "NOTES.csv").exists():  # as on Windows and macOS
        os.link(given, tmp_path / "NOTES.csv")
        with staged(tmp_path / "Notes.csv", overwrite=False, inputs=[given]) as stage:
            stage.path.write_text("another file")
    with pytest.raises(InputError, match="the input"), staged(tmp_path / "NOTES.csv", overwrite=True, inputs=[given]):
        pass
    assert given.read_text() == "mine"
