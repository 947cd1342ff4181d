"""A page on which a person checks what is found in some files."""

import hashlib
import json
import secrets
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from seqloom.data.records.draft import Form
from seqloom.errors import InputError, confidential
from seqloom.io.output import encodable
from seqloom.io.staging import staged
from seqloom.jobs.answers import Answers
from seqloom.jobs.job import Job, Plan, running
from seqloom.jobs.redacting import Redaction, every_text, open_inputs
from seqloom.jobs.tally import Tally
from seqloom.redact.detect.overlaps import merged
from seqloom.redact.kinds import GIVEN, KINDS, Finding
from seqloom.render.page import render

MOST_CHARACTERS = 5_000_000
MOST_TEXTS = 50_000


def review_files(plan: Plan, redaction: Redaction, protected: list[Path]) -> tuple[Job, Tally]:
    """Texts that are alike are shown, and decided, once."""
    assert plan.out
    pipeline, tally = redaction.pipeline, Tally(redaction.pipeline)
    texts: dict[str, tuple[str, list[Finding]]] = {}
    with confidential(), ExitStack() as stack:
        stage = stack.enter_context(staged(plan.out, overwrite=plan.overwrite, inputs=protected, private=True))
        _check_size(plan, redaction)
        opener = open_inputs(plan, redaction, is_exact=True)
        stack.enter_context(closing(opener.parties))
        job = stack.enter_context(running(plan, None, protected))
        for rewriter, batches in Answers(job, pipeline, redaction.roles)(opener):
            for answer in (each for batch in batches for each in batch):
                tally.add(answer)
                for note, edits, columns in zip(answer.notes, answer.edits, answer.columns, strict=True):
                    if note.form is Form.TEXT and any(map(str.isalnum, note.text)):
                        place = answer.record.place + f", {columns[0]}" * (len(answer.notes) > 1)
                        found = texts.setdefault(note.text, (place, []))[1]
                        found += (Finding(start, end, kind, GIVEN, score) for start, end, kind, score, _ in edits)
            tally.add_file(rewriter)
        if not texts:
            raise InputError(f"{opener.first.file.name}: it holds no free text, so there is nothing to review.")
        shown = [{"text": text, "place": place, "spans": _spans(found)} for text, (place, found) in texts.items()]
        job.counts.update(reviewed=len(shown), findings=sum(len(each["spans"]) for each in shown))
        # Decisions are stored under this, so they outlive the page's being written again or moved.
        name = hashlib.sha256(json.dumps([[each["text"], each["spans"]] for each in shown]).encode()).hexdigest()[:32]
        kinds = [kind for kind in KINDS if not pipeline.policy.keeps(kind)]
        page = render("review.html", data={"name": name, "texts": shown}, kinds=kinds, nonce=secrets.token_urlsafe())
        stage.path.write_text(encodable(page), encoding="utf-8")
    return job, tally


def _spans(found: list[Finding]) -> list[list[Any]]:
    return [[each.start, each.end, each.kind, each.score] for each in merged(found)]


def _check_size(plan: Plan, redaction: Redaction) -> None:
    seen, characters = set[str](), 0
    for note in every_text(plan, redaction):
        characters += len(note.text) * (note.text not in seen)
        seen.add(note.text)
        if characters > MOST_CHARACTERS or len(seen) > MOST_TEXTS:
            raise InputError(
                f"{plan.inputs.paths[0]}: one page holds at most {MOST_TEXTS:,} texts or {MOST_CHARACTERS:,} "
                "characters. Review a sample, or split the input."
            )
