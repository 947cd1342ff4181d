"""A local Ray instance, on loopback and with its usage reports off."""

import json
import os
import socket
import subprocess
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest

from tests import samples
from tests.records.test_fhir import PATIENT, RESULT

# The worker that is given the marked text dies the first time, having noted what Ray has open.
PROGRAM = """
import json, os, sys
import psutil
from seqloom.cli import main
from seqloom.parallel import cluster

answer, driver, marker = cluster._answer, os.getpid(), os.path.abspath("killed.json")

PROXIES = ("http_proxy", "https_proxy", "no_proxy")

def dying(row, work):
    if b"0900001500" in row["chunk"] and not os.path.exists(marker):
        seen = {"commands": [], "addresses": [], "proxies": [], "reports": os.environ["RAY_USAGE_STATS_ENABLED"]}
        for process in psutil.Process(driver).children(recursive=True):
            try:
                seen["commands"].append(" ".join(process.cmdline()[:3]))
                seen["proxies"].append([value for name, value in process.environ().items() if name.lower() in PROXIES])
                for each in process.net_connections():
                    seen["addresses"] += [end.ip for end in (each.laddr, each.raddr) if end]
            except psutil.Error:
                pass
        with open(marker, "w") as file:
            json.dump(seen, file)
        psutil.Process().kill()
    return answer(row, work)

cluster._answer, cluster._CHUNKS_FOR_A_CORE = dying, 2
main()
"""


@pytest.mark.slow
def test_ray_gives_the_same_pseudonyms_though_a_worker_is_killed(command, commands, models):
    for number, name in enumerate(["in/a.parquet", "in/b.jsonl", "in/c.csv"]):
        samples.write_notes(name, 1100, first=1100 * number)
    Path("in/d.ndjson").write_text(f"{json.dumps(PATIENT)}\n{json.dumps(RESULT)}\n")
    Path("policy.toml").write_text('default = "pseudonym"')
    words = [*commands["redact"], "in", "--policy=policy.toml", "--model", models / "tagger"]
    assert command(*words, "--out=alone")[0] == 0
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *map(str, words), "--out=shared", "--ray=local", "--threads=2"],
        env=os.environ | {"RAY_AUTH_TOKEN": "a token for this test alone"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert samples.folder_bytes(Path("shared")) == samples.folder_bytes(Path("alone"))
    assert b"[PERSON_" in Path("shared/c.csv").read_bytes()

    seen = json.loads(Path("killed.json").read_text())
    assert seen["reports"] == "0"
    assert any("raylet" in each for each in seen["commands"])
    # The dashboard's process is the one that would ask the web. A process that renames itself hides its variables.
    proxies = zip(seen["commands"], seen["proxies"], strict=True)
    [(plain, secure)] = {tuple(own) for words, own in proxies if "dashboard.py" in words or "raylet" in words}
    assert plain == secure and plain.startswith("http://127.0.0.1:")
    assert {ip_address(each.removeprefix("::ffff:")).is_loopback for each in seen["addresses"]} == {True}


def test_a_head_that_is_not_there_is_an_error_at_once(command, commands):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound_but_deaf.getsockname()[1]}"
        status, _, message = command(*commands["predict"], "--text=a", "--ray", address)
    assert (status, "nothing answers there" in message) == (2, True)
