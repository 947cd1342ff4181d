"""Windows has no fork and no fcntl, and no UTF-8 by default."""

import ast
import os
from pathlib import Path

import seqloom
from tests import samples

UNIX_ONLY = {"fcntl", "pwd", "grp", "resource", "termios", "fork", "getuid", "setsid", "SIGKILL", "SIGALRM", "SIGHUP"}


def test_the_package_names_nothing_that_is_unix_s_alone():
    for path in Path(seqloom.__file__).parent.rglob("*.py"):
        nodes = ast.walk(ast.parse(path.read_bytes()))
        names = {getattr(node, field, None) for node in nodes for field in ("attr", "module", "name")}
        assert not names & UNIX_ONLY, path


def test_a_job_in_several_processes_needs_no_fork_and_no_default_encoding(run, tmp_path):
    for number in range(12):
        samples.write_notes(tmp_path / "in" / f"{number}.csv", 2)
    before = "import os, warnings; del os.fork, os.sched_getaffinity\n"
    before += "warnings.filterwarnings('error', category=EncodingWarning, module='seqloom')"
    environment = os.environ | {"PYTHONWARNDEFAULTENCODING": "1", "SEQLOOM_KEY": "a key that is long enough"}
    words = "redact", "in", "--out=out", "--vault=vault", "--rejects=bad.jsonl", "--threads=2"
    done = run(*words, before=before, env=environment, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out/9.csv").read_bytes().count(b"[PHONE_1]") == 2
