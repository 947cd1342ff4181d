"""Every block of code in the manual, with tiny settings, and with stand-ins for corpora and the hub's models."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import seqloom
from tests import samples
from tests.distillation.conftest import cache, hub_encoder, hub_tagger  # noqa: F401
from tests.records.test_hl7 import message
from tests.service.conftest import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# .ci/run and .ci/wheel do these.
SETTING_UP = re.compile(r"make |(\S*python -m )?(pip|venv) ")
SLOW = re.compile(r"--ray|torchrun|--init builtin:ner|--model ours")
TINY = 'vectors = "none"\nencoder = "bag"\nwidth = 16\nepochs = 1\nbatch_tokens = 100\nlearning_rate = 0.02\n'
# These train nothing and read only what ships, so they print just what the page shows.
EXACT = re.compile(
    r"seqloom (redact|restore|audit|policy|review|predict builtin:ner|check \w+ examples/)|cat |head |tail "
)


def steps_in(page):
    """In order: each Python block, and each command with the output that is shown for it, if any is."""
    text, steps = page.read_text(encoding="utf-8"), []
    for kind, block in re.findall(r"^```(sh|console|python)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if kind == "python":
            steps.append((kind, block, None))
        elif kind == "sh":
            steps += [(kind, line, None) for line in block.splitlines()]
        else:
            steps += [(kind, *each.split("\n", 1)) for each in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    return [step for step in steps if not SETTING_UP.match(step[1])]


def runs():
    """A page with slow commands is run with them and without."""
    for page in PAGES:
        steps = steps_in(page)
        if quick := [step for step in steps if not SLOW.search(step[1])]:
            yield pytest.param(page, quick, id=page.name)
        if quick != steps:
            yield pytest.param(page, steps, id=f"all of {page.name}", marks=pytest.mark.slow)


def words_of(output):
    """Another processor may move a score's last digits."""
    return re.sub(r'(?<="score": )[\d.]+', "", output).split()


@pytest.fixture
def workplace(tmp_path, monkeypatch, tagger, classifier):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seqloom.training.loop.LEAST_STEPS", 8)
    monkeypatch.setattr("seqloom.training.tasks.labelled._LEAST_TAUGHT_BATCHES", 8)
    entities, classes = samples.entity_rows(60), samples.class_rows(60)
    samples.write_rows(Path("labelled.jsonl"), entities)
    shutil.copy(ROOT / "examples/travel.jsonl", "notes.jsonl")
    for name in ("train", "dev", "test", "more", "few"):
        sentences = (
            f"we O\nsaw O\n{who} B-PER\nin O\nOslo B-LOC\n{n} O\n\n" for n, who in enumerate(["Ada", "Omar"] * 9)
        )
        Path(f"{name}.conll").write_text("".join(sentences))
    for name in ("news", "notes", "plays", "other", "unlabelled"):
        Path(f"{name}.txt").write_text("".join(f"{row['text']}\n" for row in entities), encoding="utf-8")
    table = "text,label\n" + "".join(f'"{row["text"]}",{row["label"]}\n' for row in classes)
    Path("exports").mkdir()
    for name in ("reviews.csv", "tickets.csv", "may.csv", "june.csv", "notes.csv", "exports/a.csv"):
        Path(name).write_text(table.replace("text", "note", "notes" in name or "exports" in name), encoding="utf-8")
    samples.write_rows(Path("more.jsonl"), classes)
    sheet = [["text", "subject", "body", "label"], *([*[row["text"]] * 3, row["label"]] for row in classes)]
    for name in ("new.xlsx", "tickets.xlsx", "test.xlsx"):
        samples.write_workbook(Path(name), first=sheet)
    Path("inbox.csv").write_text(
        "\n".join(["text", *(f'"{row["text"]}"' for row in samples.class_rows(60, 1))]), "utf-8"
    )
    Path("export").mkdir()
    Path("export/a.hl7").write_text(message())
    Path("export.json").write_text(json.dumps(entities))
    Path("ours.toml").write_text("threshold = 0.2")
    Path("tiny.toml").write_text(TINY)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("banking77", "wikigold"):
        Path(name).mkdir()
    for name in ("train", "test"):
        Path(f"banking77/{name}.csv").write_text(table.replace("label", "category", 1), encoding="utf-8")
    shutil.copy("train.conll", "wikigold")
    train = seqloom.train
    for name in ("seqloom.train", "seqloom.integrations.sklearn.train"):
        monkeypatch.setattr(name, lambda *given, **named: train(*given, **tomllib.loads(TINY) | named | {"epochs": 1}))
    tagger.save("ner")
    classifier.save("topics")


def shrunk(words):
    if words[0] == "train" and {"--backbone", "best"} & {*words}:
        return [*words, "--epochs=1", "--overwrite", "--set=window=32", "--set=width=16"]
    if words[0] == "train":
        words = [*words, "--epochs=1", "--overwrite"] + ["--config=tiny.toml"] * ("--init" not in words)
        return words + ["--encoder=rnn"] * (words[1] == "lm" and "--encoder" not in words)
    if "--folds" in words:
        small = "--set=window=32" if "best" in words else "--config=tiny.toml"
        return [*words, "--folds=2", "--epochs=1", small, *["--overwrite"] * ("--out" in words)]
    if words[0] == "compare":
        return [*words, "--encoders=bag", "--set=vectors=none", "--set=epochs=1"]
    if words[0] == "tour":  # which has its own tests
        return ["tour", "1", *(word for word in words[1:] if word not in ("6", "7"))]
    return words + ["--overwrite"] * ("--out" in words)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("page", "steps"), list(runs()))
def test_the_blocks_run(page, steps, workplace, command, run, monkeypatch, hub_tagger, hub_encoder, vectors_folder):  # noqa: F811
    monkeypatch.setattr("seqloom.training.tasks.pretrained.best_for", lambda *_, **__: {"backbone": str(hub_encoder)})
    stand_ins = {"dslim/bert-base-NER": hub_tagger, "FacebookAI/roberta-base": hub_encoder, "auto": vectors_folder}
    names = {}
    for (kind, line, shown), (_, following, _) in zip(steps, [*steps[1:], ("", "", "")], strict=True):
        if kind == "python":
            exec(compile(line, page, "exec"), names)
            continue
        program, *words = (str(stand_ins.get(word, word)) for word in shlex.split(line, comments=True))
        printed = None
        if program == "seqloom" and words[0] == "serve":
            with serving(*words[1:], "--port=0") as client:
                if following.startswith("curl"):
                    _, url, _, header, _, body = shlex.split(following)
                    answer = client.post(url.partition("/")[2], content=body, headers=[header.split(": ")])
                    assert answer.json()["results"][0].keys() & {"spans", "label"}
        elif program == "seqloom" and "--ray" in words:
            done = run(*shrunk(words), env=os.environ | {"RAY_AUTH_TOKEN": "a token for this test alone"})
            assert done.returncode == 0, done.stderr
            on_ray = samples.folder_bytes(out := Path(words[words.index("--out") + 1]))
            assert command(*shrunk(words[: words.index("--ray")]))[0] == 0
            assert samples.folder_bytes(out) == on_ray
        elif program == "seqloom":
            status, output, said = command(*shrunk(words))
            assert status == 0, f"{line}\n{said}"
            printed = output + said
        elif program == "torchrun":
            at = words.index("train")
            launcher = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1", *words[:at]]
            subprocess.run([*launcher, *shrunk(words[at:])], env=os.environ | samples.GLOO_ON_LOOPBACK, check=True)
        elif program != "curl":
            printed = subprocess.check_output(line.replace("python", shlex.quote(sys.executable)), shell=True).decode()
        # What a key gives differs with the key, which is random.
        if shown is not None and EXACT.match(line) and "research" not in line:
            assert words_of(printed) == words_of(shown), line


def test_the_reference_is_what_the_code_gives():
    for path, text in runpy.run_path(ROOT / "docs/reference/generate.py")["pages"]().items():
        assert path.read_text(encoding="utf-8") == text, "Run `make reference`."


def test_every_link_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles)}

    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"
