from itertools import pairwise, product

import pytest
import torch
from torch.nn import functional

from seqloom.nn import CRFHead, SoftmaxHead
from seqloom.text.tagset import TagSet

LEGAL = torch.from_numpy(TagSet(["X"], per_word=False).legal)
LENGTHS = [4, 1, 3]
MASK = torch.arange(4) < torch.tensor(LENGTHS)[:, None]


def random_crf(seed):
    torch.manual_seed(seed)
    head = CRFHead(input_width=1, legal=LEGAL).double()
    torch.nn.init.normal_(head.transitions)
    return head, (3 * torch.randn(3, 4, 5, dtype=torch.double)).requires_grad_()


def every_sequence(head, scores):
    """Each legal sequence of tags, and its log probability."""
    paths = [path for path in product(range(5), repeat=len(scores)) if all(LEGAL[step] for step in pairwise(path))]
    totals = [scores[range(len(path)), path].sum() + sum(head.transitions[s] for s in pairwise(path)) for path in paths]
    return torch.tensor(paths), torch.stack(totals).log_softmax(dim=0)


@pytest.mark.parametrize("seed", range(4))
def test_crf_loss_and_its_gradients_match_brute_force(seed):
    head, scores = random_crf(seed)
    allowed = torch.rand(3, 4, 5) < seed / 4
    allowed[:, range(4), [0, 1, 2, 4]] = True  # B I E O, so that some sequence is always allowed
    expected = []
    for row, length in enumerate(LENGTHS):
        paths, log_probabilities = every_sequence(head, scores[row, :length])
        expected.append(-log_probabilities[allowed[row, range(length), paths].all(dim=1)].logsumexp(dim=0))
    found = head.loss(scores, MASK, allowed)
    torch.testing.assert_close(found, torch.stack(expected))
    weights = [scores, head.transitions]
    torch.testing.assert_close(torch.autograd.grad(found.sum(), weights), torch.autograd.grad(sum(expected), weights))


def test_crf_marginals_match_brute_force():
    head, scores = random_crf(0)
    found = head.log_marginals(scores, MASK).exp()
    for row, length in enumerate(LENGTHS):
        paths, log_probabilities = every_sequence(head, scores[row, :length])
        expected = (functional.one_hot(paths, 5) * log_probabilities.exp()[:, None, None]).sum(dim=0)
        torch.testing.assert_close(found[row, :length], expected)


def test_crf_still_learns_from_a_long_row_that_it_has_badly_wrong():
    head = CRFHead(input_width=1, legal=LEGAL)
    scores = torch.tensor([0.0, 500, 0, 0, -500]).repeat(1, 300, 1).requires_grad_()
    loss = head.loss(scores, torch.ones(1, 300, dtype=torch.bool), (torch.arange(5) == 4).expand(1, 300, 5))
    loss.backward()
    assert loss.item() == pytest.approx(300 * 1000, rel=1e-3)
    torch.testing.assert_close(scores.grad[0, 150], torch.tensor([0.0, 1, 0, 0, -1]))


def test_softmax_losses_are_cross_entropy():
    torch.manual_seed(0)
    head, scores, tags = SoftmaxHead(input_width=1, tags=5), torch.randn(3, 4, 5), torch.randint(5, (3, 4))
    soft = torch.randn(3, 4, 5).softmax(dim=-1)
    hard_loss = head.loss(scores, MASK, functional.one_hot(tags, 5).bool())
    for found, targets in ((hard_loss, tags), (head.soft_loss(scores, MASK, soft), soft)):
        torch.testing.assert_close(found.sum(), functional.cross_entropy(scores[MASK], targets[MASK], reduction="sum"))
    assert not head.loss(scores, MASK, torch.ones(3, 4, 5, dtype=torch.bool)).any()
