"""Questions with real words in a real order, which a model can recall as it would a user's."""

import random

import pytest

import seqloom
from tests.samples import TINY

TOPICS = {
    "card": ["my card", "the new card", "a plastic card"],
    "loan": ["my loan", "the mortgage rate", "a small loan"],
    "fee": ["this fee", "the extra charge", "a monthly fee"],
    "travel": ["my holiday money", "foreign cash"],
}
FRAMES = ["Where is {}?", "Can you explain {} to me?", "I have a problem with {}.", "Please tell me about {} today."]
BRIEF = {name: value for name, value in TINY.items() if name not in ("vectors", "width", "window")}


def questions(count, labels=("card", "loan", "fee"), seed=0):
    chance = random.Random(seed)
    return [
        {"id": at, "text": f"{chance.choice(FRAMES).format(chance.choice(TOPICS[label]))} {seed}{at}", "label": label}
        for at, label in enumerate(chance.choices(labels, k=count))
    ]


@pytest.fixture(autouse=True)
def _quick_and_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("seqloom.training.loop.LEAST_STEPS", 20)


@pytest.fixture(scope="session")
def intents(models):
    return seqloom.train("classify", questions(150), out=models / "intents", **TINY)
