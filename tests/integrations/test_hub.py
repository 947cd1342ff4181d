"""Loading by name, from a stand-in for the hub on loopback."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "c" * 40


@pytest.fixture
def hub(tagger, models, tmp_path, run):
    """Runs a command, and gives it with the paths that it asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            place, _, name = self.path.rpartition("/")
            found = place in (f"/clinic/ner/resolve/{revision}" for revision in ("main", "v1", COMMIT))
            content = (models / "tagger" / name).read_bytes() if found else b""
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha256(content).hexdigest())
            self.send_header("Content-Length", str(len(content)))
            if not found:
                codes = {"bert": "EntryNotFound", "gated": "GatedRepo"}
                self.send_header("X-Error-Code", codes.get(self.path.split("/")[2], "RepoNotFound"))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "cache")}

        def ask(*words):
            asked.clear()
            return run(*words, env=environment | {"NO_PROXY": "127.0.0.1"}, cwd=tmp_path), list(asked)

        yield ask
        server.shutdown()


def test_a_model_is_fetched_once_and_never_by_redact(hub, tagger):
    redact = "redact", "--text=we saw Ada", "--model=clinic/ner", "--no-builtin"
    done, asked = hub(*redact)
    assert (done.returncode, "seqloom info clinic/ner" in done.stderr, asked) == (2, True, [])
    done, asked = hub("predict", "clinic/ner", "--text=we saw Ada")
    assert json.loads(done.stdout) == tagger.predict("we saw Ada").to_dict()
    assert asked
    done, asked = hub(*redact)
    assert (done.stdout, asked) == ("we saw [PERSON_1]\n", [])
    done, asked = hub("info", "clinic/ner@v1")
    assert (done.returncode, "/clinic/ner/resolve/v1/manifest.json" in asked) == (0, True)


def test_what_is_not_there(hub, tmp_path):
    for name, cause in (("clinic/bert", "--teacher"), ("clinic/other", "no such folder, and the Hugging Face hub")):
        done, _ = hub("info", name)
        assert (done.returncode, cause in done.stderr) == (2, True)
    (tmp_path / "clinic").mkdir()
    done, asked = hub("info", "clinic/ner")
    assert (done.returncode, asked) == (2, [])


def test_a_mistyped_path_is_not_sent(hub, tmp_path):
    (tmp_path / "taggers" / "ner").mkdir(parents=True)
    for name in ("./clinic/ner", "tagers/ner", "models/ner"):
        done, asked = hub("info", name)
        assert (done.returncode, "no such folder" in done.stderr, asked) == (2, True, [])


def test_a_gated_repository_says_how_to_get_in(hub):
    done, _ = hub("info", "clinic/gated")
    assert (done.returncode, "grants access on request" in done.stderr) == (2, True)
