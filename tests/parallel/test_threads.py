"""Work shared among threads or processes comes back whole and in order."""

import operator
import os
import pickle
import threading
from itertools import count, islice

import pytest

import seqloom
from seqloom.parallel.processes import ITEMS_BEFORE_PROCESSES, map_in_processes
from seqloom.parallel.threads import map_in_threads, usable_threads
from tests import samples


def test_items_run_side_by_side_and_keep_their_order():
    both = threading.Barrier(2, timeout=30)  # broken unless two items are at work together
    assert list(map_in_threads(lambda item: (both.wait(), item)[1], range(10), threads=2, ahead=4)) == list(range(10))


def test_a_lone_item_has_the_threads_for_its_own_parts_and_a_worker_does_not():
    def threads_used(_):
        return set(map_in_threads(lambda _: threading.get_ident(), range(4), threads=2, ahead=4)) - {
            threading.get_ident()
        }

    assert all(map_in_threads(threads_used, [0], threads=2, ahead=2))
    assert not any(map_in_threads(threads_used, [0, 1], threads=2, ahead=2))


def test_it_reads_no_further_ahead_than_asked_and_leaves_no_thread_behind():
    items, before = count(), threading.active_count()
    results = map_in_threads(str, items, threads=8, ahead=3)
    assert list(islice(results, 5)) == list("01234")
    results.close()
    assert (next(items), threading.active_count()) == (7, before)


@pytest.mark.parametrize("good", [0, 1, 5])
def test_the_items_before_a_bad_one_get_their_results(good):
    def items():
        yield from range(good)
        raise seqloom.InputError("bad")

    results = []
    with pytest.raises(seqloom.InputError, match="bad"):
        results.extend(map_in_threads(int, items(), threads=2, ahead=4))
    assert results == list(range(good))


@pytest.mark.parametrize("name", ["tagger", "classifier"])
def test_threads_change_no_result(name, models, request):
    request.getfixturevalue(name)
    texts = [row["text"] for row in samples.entity_rows(3000, seed=3)]
    one, three = (seqloom.load(models / name, threads=threads) for threads in (1, 3))
    assert three.predict(texts) == one.predict(texts)
    assert three.predict(" ".join(texts)) == one.predict(" ".join(texts))


@pytest.mark.parametrize("share", [map_in_threads, map_in_processes])
def test_nothing_follows_work_that_fails(share):
    results = []
    with pytest.raises(seqloom.InputError, match="too few"):
        results.extend(share(usable_threads, [*range(1, 12), 0, *range(1, 9)], threads=2, ahead=4))
    assert results == list(range(1, 12))


def test_only_a_long_input_goes_to_other_processes():
    found = list(map_in_processes(operator.call, [os.getpid] * (ITEMS_BEFORE_PROCESSES + 4), threads=2, ahead=4))
    assert [each == os.getpid() for each in found] == [True] * ITEMS_BEFORE_PROCESSES + [False] * 4


def test_a_model_pickles_as_its_folder_and_knows_if_that_was_replaced(tagger, classifier, tmp_path):
    tagger.save(tmp_path / "model")
    model = seqloom.load(tmp_path / "model", truncate=3)
    sent, text = pickle.dumps(model), samples.entity_rows(1)[0]["text"]
    assert len(sent) < 1000
    assert pickle.loads(sent).predict(text) == model.predict(text)
    classifier.save(tmp_path / "model", overwrite=True)
    with pytest.raises(seqloom.InputError, match="was replaced"):
        pickle.loads(sent)
