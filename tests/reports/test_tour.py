"""The tour's numbers, against the textbook's."""

import math

import pytest
from pytest import approx

import seqloom


class Lessons(dict):
    def __missing__(self, number):
        return self.setdefault(number, seqloom.tour([number]).to_dict()[str(number)])


@pytest.fixture(scope="module")
def found():
    return Lessons()


def test_cells_shapes_and_convolutions(found):
    assert found[1]["states"] == approx([0.664, 0.663, 0.876], abs=5e-4)
    assert found[2] == {"outputs": [2, 5, 4], "final_state": [1, 2, 4]}
    assert found[3] == {
        "plain": [0, 0, 1],
        "pooled": [0, 1],
        "padded": [0.5, 0, 0, 1, 1],
        "strided": [0, 1],
        "channels": [[1, 1, 1], [-2, 2, 2]],
        "fields": {"plain": [3, 5, 7, 9], "dilated": [3, 7, 15, 31]},
    }
    assert found[4]["output"] == [[0, 3, 3], [0, 2, 2], [0, 1, 1]]


@pytest.mark.parametrize(
    ("mask", "sees"),
    [("full", lambda i, j: True), ("causal", lambda i, j: j <= i), ("window", lambda i, j: abs(i - j) < 2)],
)
def test_attention_weights(found, mask, sees):
    for i, dots in enumerate([[4, 0, 4], [0, 4, 2], [4, 2, 5]]):
        weights = [math.exp(dot / math.sqrt(2)) * sees(i, j) for j, dot in enumerate(dots)]
        assert found[5][mask][i] == approx([weight / sum(weights) for weight in weights], abs=1e-6)


@pytest.mark.slow
def test_who_can_learn_which_pattern(found):
    assert [each["parameters"] for each in found[6]["pair"].values()] == [386, 242, 10]
    assert len(found[6]["pair"]["Elman"]["losses"]) == 100
    learned = {
        task: [name for name, own in models.items() if own["accuracy"] > 0.9] for task, models in found[6].items()
    }
    assert learned == {
        "pair": ["Elman", "convolution", "bag"],
        "order": ["Elman", "convolution"],
        "far order": ["Elman"],
    }


@pytest.mark.slow
def test_memory_and_gradients(found):
    recall, decay, explosion = (found[7][name] for name in ("recall", "decay", "explosion"))
    assert min(own[0] for own in recall.values()) > 0.9
    assert max(recall["ffn"][1], recall["cnn"][2]) < 0.4 < 0.9 < recall["attention"][2]
    assert decay["cnn"][16] == 0 < decay["cnn"][15]
    assert 0 < decay["rnn"][24] < 1e-4 < 0.01 < decay["lstm, opened"][24]
    assert explosion["not clipped"]["sizes"][-1] > 100 * explosion["clipped to 1"]["sizes"][-1]


def test_text_as_input(found):
    assert found[8]["product"] == found[8]["lookup"]
    assert found[8]["padded"] == [[1, 2, 3, 4, 5, 6, 0, 0, 0, 0], list(range(1, 11))]
    assert found[8]["distance"]["bag"] < 1e-6 < 0.05 < found[8]["distance"]["recurrent"]
    assert found[8]["chances"] == approx([5 / 6, 4 / 5, 3 / 4, 2 / 3, 1], abs=0.03)
    assert found[8]["probability"] == approx(2 / 6, abs=0.02)


def test_tags_merges_and_a_class(found):
    own = found[9]
    assert own["tags"] == ["O", "O", "O", "O", "B-GPE", "I-GPE", "O", "B-TIME", "I-TIME", "O"]
    assert own["layers"] == [[1, 10, 32]] * 3
    a, b, c, d = own["merged"]["concat"]
    assert own["merged"]["sum"] + own["merged"]["average"] == approx([a + c, b + d, (a + c) / 2, (b + d) / 2], abs=1e-6)
    assert own["final"] == own["rightward"] + own["leftward"]
    assert own["sentiment"]["positive"] > 0.9


def test_a_lesson_alone_gives_the_same_numbers(found):
    assert seqloom.tour([2, 8]).to_dict() == {"2": found[2], "8": found[8]}


def test_the_command(command):
    status, printed, _ = command("tour", 1, 6, "--epochs", 2, "--seed", 5)
    assert (status, "0.876" in printed, "for 2 epochs" in " ".join(printed.split()), "Shapes" in printed) == (
        0,
        True,
        True,
        False,
    )
    assert [command("tour", *words)[0] for words in ([10], ["--epochs", 0], ["--device", "tpu"])] == [2, 2, 2]


@pytest.mark.slow
def test_the_page(view, tmp_path):
    report = seqloom.tour()
    report.save(tmp_path / "tour.html")
    with view(tmp_path / "tour.html") as page:
        assert page.locator("h2").count() == 9
        assert page.get_by_text("這部電影非常精彩，我很喜歡。").is_visible()
