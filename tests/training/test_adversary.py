import pytest
import torch

from seqloom.training.adversary import objective
from seqloom.training.tasks.task import EmbeddedBatch


@pytest.mark.parametrize(("nudge", "mean_length"), [(0.0, 1.0), (0.2, 1.1)])
def test_the_second_pass_is_on_vectors_moved_straight_uphill(nudge, mean_length):
    """For a sum of squares, uphill is away from zero, so a nudge of 0.2 makes every row 1.2 times as long."""
    torch.manual_seed(0)
    table = torch.randn(3, 4, 5, requires_grad=True)
    total, loss = objective(
        EmbeddedBatch(2 * table, lambda vectors: vectors.square().sum(), 12), nudge=nudge, scale=0.5
    )
    total.backward()
    torch.testing.assert_close(loss, 4 * table.square().sum())
    torch.testing.assert_close(table.grad, 0.5 * 8 * mean_length * table)


def test_a_batch_with_nothing_to_learn_is_not_moved():
    table = torch.ones(2, 3, 4, requires_grad=True)
    objective(EmbeddedBatch(2 * table, lambda vectors: 0 * vectors.sum(), 6), nudge=0.1, scale=1)[0].backward()
    assert not table.grad.any()
